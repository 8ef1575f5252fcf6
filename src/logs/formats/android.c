/* Android's tombstones, as a file or in logcat, and the line that libc logs before one. */
#include "logs/format.h"
#include "logs/parse/facts.h"
#include "logs/parse/native_frame.h"
#include "logs/parse/pattern.h"
#include "logs/parse/platform.h"
#include "logs/parse/signals.h"
#include "logs/parse/stack.h"
#include "logs/parse/timestamp.h"

enum { MOST_REGISTERS = 40 };

struct tombstone {
    struct report *report;
    struct thread *thread;  /* the last that was named */
    struct heap_call *call; /* if the next frames are those of a malloc or a free */
    bool in_log;            /* a file ends with copies of logcat */
};

static const char *const banner = "*** *** *** *** *** *** *** ***";
static const char *const thread_line = "pid: %d, %stid: %d";
static const char *const signal_line = "signal %d (SIG%w)";

static const char *const remarks[] = {
    "Build fingerprint:",
    "Revision:",
    "uid: ",
    "Version '",
    "backtrace:",
    "stack:",
    "%d total frames",
    "--- --- ---",
    "memory near",
    "memory map",
    "code around",
    "open files",
    "fd %d: ",
    "--->",
    "%x %x",
    "%x'%x-",
    "%x-%x ",
    "#%d %x ",
    "........",
    "tagged_addr_ctrl",
    "pac_enabled_keys",
    "NOTE: ",
    "Failed to unwind",
    "Kernel Release",
    "Page size",
    "Executable: ",
    NULL,
};

static const struct log_fact facts[] = {
    FACT_NUMBER("Process uptime: %ds", process.uptime_ms, 1000),
    FACT_DETAIL("Build fingerprint: '%S'", "build"),
    FACT_DETAIL("Version '%s'", "Unity"),
    {0},
};

static const char *opens(struct slice line)
{
    /* The runtime's dump of a living process has such frames too. */
    if (slice_contains(line, "native: #"))
        return NULL;
    return pattern_locate(line, WORDS("Fatal signal %d (SIG%w)%s", banner, "Build fingerprint: '",
                                      "pid: %d, tid: %d%s>>> ",
                                      "signal %d (SIG%w), code %d (%s), fault addr", "#00 pc %x "));
}

/* "signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x28"; in old versions "... at 0x28
 * (code=1)". */
static bool read_signal(struct report *report, struct slice line)
{
    struct signal *signal = &report->signal;
    struct match match;
    if (!pattern_find(line, signal_line, &match))
        return false;
    signal->name = log_signal_name(NULL, (int64_t)match.number[0]);
    if (pattern_find_any(line, WORDS(", code %d", "(code=%d)"), &match))
        signal->code = log_signal_code_name(NULL, signal->name, (int64_t)match.number[0]);
    if (pattern_find(line, " from pid %d,", &match))
        signal->sender_pid = (int64_t)match.number[0];
    if (string_is_any(signal->name, "SIGSEGV", "SIGBUS") &&
        pattern_find_any(line, WORDS("fault addr %x", ") at %x "), &match))
        signal->address = KNOWN(match.number[0]);
    return true;
}

/* "... in tid 8160 (mixer), pid 8123 (org.example.hum)" */
static void read_fatal_signal(struct report *report, struct thread *thread, struct slice line)
{
    struct match match;
    read_signal(report, line);
    if (pattern_find_any(line, WORDS(" tid %d (%s)", ", thread %d (%s)"), &match)) {
        thread->id = (int64_t)match.number[0];
        thread->name = report_text(report, match.text[1]);
    }
    if (pattern_find(line, "), pid %d (%s)", &match)) {
        report->process.pid = (int64_t)match.number[0];
        report->process.name = report_text(report, match.text[1]);
    }
}

/* "pid: 8123, tid: 8160, name: mixer >>> org.example.hum <<<" */
static bool read_thread(struct tombstone *tombstone, struct slice line)
{
    struct report *report = tombstone->report;
    struct match match;
    if (!pattern_match(line, thread_line, &match))
        return false;
    if (tombstone->thread->id || tombstone->thread->frames.count > 0)
        tombstone->thread = log_add_thread(report);
    tombstone->call = NULL;
    report->process.pid = (int64_t)match.number[0];
    tombstone->thread->id = (int64_t)match.number[2];
    if (pattern_find(line, "name: %S >>>", &match))
        tombstone->thread->name = report_text(report, match.text[0]);
    if (pattern_find(line, ">>> %S <<<", &match))
        report->process.name = report_text(report, match.text[0]);
    return true;
}

/* "x0 0000000000000000 x1 0000007b1c2f4a00" */
static bool read_registers(struct tombstone *tombstone, struct slice line)
{
    struct thread *thread = tombstone->thread;
    struct match match = {.rest = line};
    bool found = false;
    for (; pattern_match(match.rest, "%w %x", &match) && match.text[0].size <= strlen("cpsr") &&
           char_is_letter(match.text[0].data[0]) &&
           (match.text[1].size == 8 || match.text[1].size == 16);
         found = true)
        if (thread->failing && thread->frames.count == 0 &&
            thread->registers.count < MOST_REGISTERS)
            thread_set_register(&tombstone->report->arena, thread, match.text[0], match.number[1]);
    return found;
}

static bool holds_java(const char *module)
{
    return string_contains_any(module, ".oat", ".odex", ".vdex", ".dex", ".jar", ".apk",
                               "jit-cache");
}

/* "/data/app/base.apk (offset 0x1000) (hum::Voice::gain() const+8) (BuildId: 5d0c1e7a)" */
static void read_code(struct report *report, struct slice text, struct frame *frame)
{
    struct match match;
    text = slice_trim(slice_before(text, "(BuildId:"));
    struct slice module = slice_before(text, " (");
    if (!slice_starts_with(module, "<"))
        frame->module = report_text(report, module);
    text = slice_from(text, module.size);
    while (pattern_match_any(text, WORDS("(offset 0x%x)", "(deleted)"), &match))
        text = match.rest;
    if (!pattern_match(text, "(%S)%$", &match))
        return;
    native_frame_set_symbol(report, frame, match.text[0]);
    if (holds_java(frame->module) && !frame->language && string_contains(frame->function, "."))
        frame->language = LANGUAGE_JAVA;
}

static bool read_frame(struct tombstone *tombstone, struct slice line)
{
    struct report *report = tombstone->report;
    struct match match;
    if (!pattern_match(line, "#%d pc %x%_%s", &match))
        return false;
    struct frame frame = {.module_offset = KNOWN(match.number[1])};
    read_code(report, match.text[2], &frame);
    if (!frame.module)
        frame.address = EXCHANGE(frame.module_offset, (struct number){0});
    if (tombstone->call)
        log_add_heap_frame(report, tombstone->call, frame);
    else
        log_add_frame(report, tombstone->thread, frame);
    return true;
}

/* GWP-ASan and memory tagging say "Cause: [MTE]: Use After Free, 8 bytes into a 24-byte
 * allocation". */
static void read_cause(struct report *report, struct slice cause)
{
    struct match match;
    if (!pattern_match(cause, "[%w]: %s", &match)) {
        if (!slice_contains(cause, "null pointer"))
            log_add_message(report, MESSAGE_FATAL, cause);
        return;
    }
    if (report->defect.type)
        return;
    report->defect = (struct defect){.type = DEFECT_INVALID_FREE,
                                     .checker = report_text(report, match.text[0]),
                                     .description = report_text(report, match.text[1])};
    if (slice_contains(cause, "Use After Free"))
        report->defect.type = DEFECT_USE_AFTER_FREE;
    else if (slice_contains(cause, "Buffer "))
        report->defect.type = DEFECT_OUT_OF_BOUNDS;
    else if (slice_contains(cause, "Double Free"))
        report->defect.type = DEFECT_DOUBLE_FREE;
}

static bool read_fact(struct tombstone *tombstone, struct slice line)
{
    struct report *report = tombstone->report;
    struct match match;
    if (pattern_match(line, "ABI: '%w'", &match))
        platform_read(report, match.text[0]);
    else if (slice_skip(&line, "Timestamp: "))
        report->time = timestamp_read(&report->arena, line);
    else if (slice_skip(&line, "Cmdline: ") && report->process.command.count == 0)
        log_add_words(report, &report->process.command, line);
    else if (pattern_match_any(line, WORDS("Abort message: '%S'%$", "Abort message: '%s"), &match))
        log_add_message(report, MESSAGE_FATAL, match.text[0]);
    else if (slice_skip(&line, "Cause: "))
        read_cause(report, line);
    else if (pattern_match(line, "%sallocated by thread %d:", &match))
        tombstone->call =
            match.text[0].size ? &report->heap.block.freed : &report->heap.block.allocated;
    else
        return log_read_facts(report, facts, line);
    return true;
}

static bool read_line(struct tombstone *tombstone, struct slice line)
{
    if (slice_starts_with_any(line, WORDS("--------- tail end of log", "--------- log ")))
        return tombstone->in_log = true;
    if (tombstone->in_log && pattern_match(line, "%d-%d %d:%d:%d.%d %d %d ", NULL))
        return true;
    return read_frame(tombstone, line) || read_thread(tombstone, line) ||
           read_fact(tombstone, line) ||
           (slice_starts_with(line, "signal ") && read_signal(tombstone->report, line)) ||
           read_registers(tombstone, line) || pattern_match_any(line, remarks, NULL);
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    struct tombstone tombstone = {.report = report, .thread = log_add_thread(report)};
    tombstone.thread->failing = true;
    report->process.os = "android";
    if (slice_starts_with(opening->text, "Fatal signal")) {
        read_fatal_signal(report, tombstone.thread, opening->text);
        return tombstone.thread->id != 0;
    }
    for (const struct log_line *line = opening; line; line = log_next(reader)) {
        if (line != opening && slice_starts_with(line->text, banner))
            break;
        if (read_line(&tombstone, line->text))
            log_keep(reader, line);
    }
    return report->signal.name || report->threads.items[0].frames.count > 0;
}

/* libc's line and the tombstone name the same thread, and Unity logs its tombstone twice. */
static bool continues(const struct report *earlier, const struct report *later)
{
    int64_t thread = earlier->threads.items[0].id;
    return thread && thread == later->threads.items[0].id;
}

const struct log_format android_format = {
    .name = "android",
    .markers = WORDS("Fatal signal ", "*** *** *** ", "Build fingerprint",
                     ", tid: ", "), fault addr", "#00 pc ", "#00  pc "),
    .opens = opens,
    .parse = parse,
    .from_outside = true,
    .patience = 20,
    .continues = continues,
};
