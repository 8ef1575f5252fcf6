/* What Linux logs when a process faults, and when the OOM killer ends one. Its hex has no 0x. */
#include "logs/format.h"
#include "logs/parse/facts.h"
#include "logs/parse/pattern.h"
#include "logs/parse/registers.h"
#include "logs/parse/signals.h"
#include "logs/parse/stack.h"

enum {
    NAME_LIMIT = 15,       /* the kernel cuts a thread's name there */
    PAGE_PRESENT = 1 << 0, /* in x86's page fault error code */
    CODE_LINE_DISTANCE = 2,
    OOM_LINE_LIMIT = 200, /* in a row that say nothing of interest */
};

/* What follows "name[pid]" or "name[pid]:", and the signal that the process then gets. */
static const struct fault_kind {
    const char *words, *signal, *code;
} fault_kinds[] = {
    {"segfault", "SIGSEGV", NULL},
    {"general protection", "SIGSEGV", "SI_KERNEL"},
    {"trap stack segment", "SIGBUS", "SI_KERNEL"},
    {"trap segment not present", "SIGBUS", "SI_KERNEL"},
    {"trap alignment check", "SIGBUS", "BUS_ADRALN"},
    {"trap invalid opcode", "SIGILL", "ILL_ILLOPN"},
    {"trap divide error", "SIGFPE", "FPE_INTDIV"},
    {"trap int3", "SIGTRAP", "SI_KERNEL"},
    {"trap overflow", "SIGSEGV", "SI_KERNEL"},
    {"trap bounds", "SIGSEGV", "SI_KERNEL"},
    {"unhandled exception: DABT", "SIGSEGV", NULL},
    {"unhandled exception: IABT", "SIGSEGV", NULL},
    {"unhandled level", "SIGSEGV", NULL},
    {"unhandled signal", NULL, NULL},
    {"illegal instruction (4)", "SIGILL", NULL},
    {"bus error (7)", "SIGBUS", NULL},
};

static const char *const oom_lines[] = {
    "Memory cgroup out of memory: Kill",
    "Out of memory: Kill",
    "Out of Memory: Kill",
    "Out of memory (oom_kill_allocating_task): Kill",
    "oom-kill:constraint=",
    "Killed process %d (%s) total-vm:",
    NULL,
};

static const struct log_fact oom_facts[] = {
    FACT_NUMBER("Free swap = %dkB", surroundings.memory.swap_free, KIB),
    FACT_NUMBER("Total swap = %dkB", surroundings.memory.swap_total, KIB),
    FACT_NUMBER("memory: usage %dkB", surroundings.memory.usage, KIB),
    FACT_DETAIL("%s invoked oom-killer:", "invoked by"),
    FACT_DETAIL("...,task_memcg=%s,", "control group"),
    FACT_DETAIL("Task in %w killed", "control group"),
    {0},
};

/* A thread's name may hold spaces, so it begins where the logger's prefix seems to end. */
static const char *find_name(struct slice before)
{
    struct slice name = slice_from(before, before.size - MIN(before.size, NAME_LIMIT + 2));
    bool is_cut = name.size < before.size;
    while (slice_skip_past(&name, ": ") || slice_skip_past(&name, "] ") ||
           slice_skip_past(&name, ">:") || slice_skip_past(&name, "| "))
        is_cut = false;
    if (is_cut || name.size > NAME_LIMIT)
        slice_skip_past(&name, " ");
    return name.data;
}

static const struct fault_kind *find_fault(struct slice line, struct match *match)
{
    for (; pattern_find(line, "[%d]", match); line = match->rest) {
        struct slice words = match->rest;
        slice_skip(&words, ":");
        slice_skip_spaces(&words);
        array_for_each (kind, fault_kinds)
            if (slice_starts_with(words, kind->words) &&
                pattern_find_any(slice_head(words, 100),
                                 WORDS("ip %x", "ip:%x", "esr 0x", "ESR 0x", " code 0x"), NULL))
                return kind;
    }
    return NULL;
}

static const char *opens(struct slice line)
{
    struct match match;
    if (find_fault(line, &match) || pattern_find(line, " invoked oom-killer: ", &match))
        return find_name(slice_between(line.data, match.start));
    return pattern_locate(line, oom_lines);
}

/* "in libc.so.6[7f0cb6001000+3b3000]", from Linux 6.10 on with the offset in the file first. */
static void read_mapping(struct report *report, struct slice text, struct frame *frame)
{
    struct match match;
    if (pattern_find(text, " in %S[%x,%x+%x]", &match)) {
        frame->module_offset = KNOWN(match.number[1]);
    } else if (pattern_find(text, " in %S[%x+%x]", &match)) {
        if (frame->address.known) {
            frame->module_offset = KNOWN(frame->address.value - match.number[1]);
            report_add_note(report, "The kernel gives the offset from the start of the module's "
                                    "code mapping, which need not be the start of the file.");
        }
    } else {
        return;
    }
    /* A package manager renames a library that it replaces: "x.so;55150729 (deleted)". */
    struct slice name = match.text[0];
    if (slice_drop_suffix(&name, " (deleted)"))
        report_add_message(
            report, MESSAGE_NEARBY,
            slice_of(arena_format(&report->arena, "%.*s was deleted or replaced while in use",
                                  SLICE_ARGUMENTS(slice_before(name, ";")))));
    frame->module = report_text(report, slice_before(name, ";"));
}

static void read_registers(struct report *report, struct thread *thread, struct slice text)
{
    struct match match;
    if (pattern_find(text, " nip %x lr %x", &match)) {
        thread_set_register(&report->arena, thread, SLICE("nip"), match.number[0]);
        thread_set_register(&report->arena, thread, SLICE("lr"), match.number[1]);
    } else if (pattern_find_any(text,
                                WORDS("ip %x sp %x", "ip:%x sp:%x", "ip %x rsp %x", "ip:%x rsp:%x",
                                      "ip %x esp %x"),
                                &match)) {
        /* A stack below 4 GiB is a 32-bit process's, however wide the kernel prints it. */
        bool is_wide = match.number[0] > UINT32_MAX || match.number[1] > UINT32_MAX;
        thread_set_register(&report->arena, thread, is_wide ? SLICE("rip") : SLICE("eip"),
                            match.number[0]);
        thread_set_register(&report->arena, thread, is_wide ? SLICE("rsp") : SLICE("esp"),
                            match.number[1]);
        report->process.arch = is_wide ? "x86_64" : "x86";
    } else if (pattern_find_any(text, WORDS("esr 0x", "ESR 0x"), NULL)) {
        report->process.arch = "aarch64";
    }
}

/* "Code: 48 89 e5 <8b> 00 5d c3", with the faulting instruction's first byte in brackets. */
static struct log_code read_code(struct log_reader *reader)
{
    struct log_code code = {0};
    const struct log_line *line;
    struct match match;
    for (int i = 0; i < CODE_LINE_DISTANCE && (line = log_next(reader)) && !line->opens; i++) {
        if (pattern_find(line->text, "Code: %s<%w>%s", &match)) {
            log_code_add(&code, match.text[1], 0);
            log_code_add(&code, match.text[2], 0);
            log_keep(reader, line);
            break;
        }
    }
    return code;
}

static void read_fault(struct log_reader *reader, struct slice line, struct report *report)
{
    struct match match;
    const struct fault_kind *kind = find_fault(line, &match);
    struct slice text = match.rest;
    report->process.pid = (int64_t)match.number[0];
    report->process.name = report_text(report, slice_between(line.data, match.start));
    report->signal = (struct signal){.name = kind->signal, .code = kind->code};
    if (pattern_find(text, "unhandled signal %d", &match))
        report->signal.name = log_signal_name(NULL, (int64_t)match.number[0]);
    if (pattern_find(text, " at %x", &match))
        report->signal.address = KNOWN(match.number[0]);
    if (report->signal.address.known && pattern_find(text, " error %x", &match)) {
        report->signal.code = match.number[0] & PAGE_PRESENT ? "SEGV_ACCERR" : "SEGV_MAPERR";
        report->fault.access = log_page_fault_access(match.number[0]);
    }

    struct thread *thread = log_add_thread(report);
    *thread =
        (struct thread){.id = report->process.pid, .name = report->process.name, .failing = true};
    read_registers(report, thread, text);
    struct frame frame = {.address = thread_program_counter(thread), .interrupted = true};
    read_mapping(report, text, &frame);
    if (frame.address.known || frame.module)
        log_add_frame(report, thread, frame);

    struct log_code code = read_code(reader);
    log_describe_fault(report, thread, &code);
}

/* Returns whether the line says something of the kill. */
static bool read_oom_line(struct report *report, struct slice line)
{
    struct memory *memory = &report->surroundings.memory;
    struct match match;
    bool found = log_read_facts(report, oom_facts, line);
    memory->group_limit_hit |= slice_contains_any(
        line, WORDS("Memory cgroup out of memory", "CONSTRAINT_MEMCG", "as a result of limit"));
    if (pattern_match(line, "memory: usage %dkB, limit %dkB", &match)) {
        memory->limit = KNOWN(match.number[1] * KIB);
    } else if (pattern_match(line, "Node %d %w free:%dkB %smanaged:%dkB", &match)) {
        memory->total = KNOWN(memory->total.value + match.number[4] * KIB);
    } else if (pattern_find_any(line,
                                WORDS("Killed process %d%s(%S) total-vm", "Killed process %d%s(%s)",
                                      "Kill process %d%s(%s) score"),
                                &match)) {
        /* The victim may be a child of the process that was first chosen. */
        report->process.pid = (int64_t)match.number[0];
        report->process.name = report_text(report, match.text[2]);
    } else if (pattern_find(line, ",task=%s,pid=%d,", &match)) {
        report->process.name = report_text(report, match.text[0]);
        report->process.pid = (int64_t)match.number[1];
    } else {
        return found || pattern_match(line, "[%_%d] %d %d", NULL);
    }
    if (pattern_find(line, "total-vm:%dkB, anon-rss:%dkB, file-rss:%dkB", &match)) {
        memory->virtual_size = KNOWN(match.number[0] * KIB);
        memory->resident = KNOWN((match.number[1] + match.number[2]) * KIB);
    }
    return true;
}

/* One kill runs from "invoked oom-killer" through the kernel's own stack to "Killed process". */
static void read_oom_kill(struct log_reader *reader, const struct log_line *opening,
                          struct report *report)
{
    report->kind = KIND_OUT_OF_MEMORY;
    report->signal.name = "SIGKILL";
    report->surroundings.memory.oom_killed = true;
    size_t unknown = 0;
    for (const struct log_line *line = opening; line && unknown < OOM_LINE_LIMIT;
         line = log_next(reader)) {
        bool is_own = line->opens && pattern_locate(line->text, oom_lines);
        if (line != opening && line->opens && !is_own)
            return;
        unknown = read_oom_line(report, line->text) ? 0 : unknown + 1;
        log_keep(reader, line);
        if (slice_contains(line->text, "Killed process")) {
            report_add_message(report, MESSAGE_FATAL, line->text);
            return;
        }
    }
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    struct match match;
    report->process.os = "linux";
    if (find_fault(opening->text, &match))
        read_fault(reader, opening->text, report);
    else
        read_oom_kill(reader, opening, report);
    return true;
}

/* With memory.oom.group the kernel names its victim again as it kills the rest of the group. */
static bool continues(const struct report *earlier, const struct report *later)
{
    return earlier->kind == KIND_OUT_OF_MEMORY && later->kind == KIND_OUT_OF_MEMORY &&
           earlier->process.pid == later->process.pid && !pairs_get(&later->details, "invoked by");
}

const struct log_format kernel_format = {
    .name = "kernel",
    .markers = WORDS("]: segfault ", "] general protection", "] trap ", "]: unhandled ",
                     "instruction (4) at", "error (7) at", "invoked oom-killer",
                     "oom-kill:", "Kill process", "Killed process"),
    .opens = opens,
    .parse = parse,
    .from_outside = true,
    .patience = 4,
    .continues = continues,
};
