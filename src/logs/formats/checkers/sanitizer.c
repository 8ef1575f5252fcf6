/*
 * The reports of AddressSanitizer, ThreadSanitizer, MemorySanitizer, UndefinedBehaviorSanitizer and
 * libFuzzer, from gcc and clang. Leaks are no incidents.
 */
#include "logs/format.h"
#include "logs/formats/checkers/finding.h"
#include "logs/parse/facts.h"
#include "logs/parse/native_frame.h"
#include "logs/parse/pattern.h"
#include "logs/parse/registers.h"
#include "logs/parse/stack.h"
#include "names/roles.h"

struct sanitizer_log {
    struct report *report;
    enum finding_stack stack;
    struct number next_level;   /* of the stack being read */
    struct number frame_offset; /* of an access to the stack, within its frame */
    bool after_frame;           /* the last line was one */
    uint64_t distance;          /* from the access to the variable chosen so far */
};

static const char *const checkers[] = {
    "HWAddressSanitizer",
    "AddressSanitizer",
    "ThreadSanitizer",
    "MemorySanitizer",
    "LeakSanitizer",
    "libFuzzer",
    "UndefinedBehaviorSanitizer",
    NULL,
};

/* The first row with words of the description decides. */
static const struct error_kind {
    const char *words;
    enum defect_type type;
    const char *signal;
} error_kinds[] = {
    {"SEGV on", .signal = "SIGSEGV"},
    {"stack-overflow", .signal = "SIGSEGV"},
    {"BUS on", .signal = "SIGBUS"},
    {"FPE on", .signal = "SIGFPE"},
    {"ILL on", .signal = "SIGILL"},
    {"ABRT", .signal = "SIGABRT"},
    {"TRAP on", .signal = "SIGTRAP"},
    {"access-violation", .signal = "EXCEPTION_ACCESS_VIOLATION"},
    {"breakpoint on", .signal = "EXCEPTION_BREAKPOINT"},
    {"illegal-instruction", .signal = "EXCEPTION_ILLEGAL_INSTRUCTION"},
    {"int-divide-by-zero", .signal = "EXCEPTION_INT_DIVIDE_BY_ZERO"},
    {"deadly signal", .type = DEFECT_NONE},
    {"CHECK failed", .type = DEFECT_NONE},
    {"use-after-free", .type = DEFECT_USE_AFTER_FREE},
    {"stack-use-after-", .type = DEFECT_USE_AFTER_SCOPE},
    {"double-free", .type = DEFECT_DOUBLE_FREE},
    {"attempting free", .type = DEFECT_INVALID_FREE},
    {"invalid-free", .type = DEFECT_INVALID_FREE},
    {"alloc-dealloc-mismatch", .type = DEFECT_MISMATCHED_FREE},
    {"new-delete-type-mismatch", .type = DEFECT_MISMATCHED_FREE},
    {"-buffer-", .type = DEFECT_OUT_OF_BOUNDS},
    {"container-overflow", .type = DEFECT_OUT_OF_BOUNDS},
    {"intra-object-overflow", .type = DEFECT_OUT_OF_BOUNDS},
    {"out of bounds for", .type = DEFECT_OUT_OF_BOUNDS},
    {"with insufficient space", .type = DEFECT_OUT_OF_BOUNDS},
    {"use-after-poison", .type = DEFECT_WILD_ACCESS},
    {"unknown-crash", .type = DEFECT_WILD_ACCESS},
    {"tag-mismatch", .type = DEFECT_WILD_ACCESS},
    {"use-of-uninitialized-value", .type = DEFECT_UNINITIALIZED},
    {"data race", .type = DEFECT_DATA_RACE},
    {"lock-order-inversion", .type = DEFECT_LOCK_ORDER},
    {"null pointer of type", .type = DEFECT_NULL_ACCESS},
    {"integer overflow", .type = DEFECT_ARITHMETIC},
    {"division by zero", .type = DEFECT_ARITHMETIC},
    {"cannot be represented in type", .type = DEFECT_ARITHMETIC},
    {"shift exponent", .type = DEFECT_ARITHMETIC},
    {"left shift of", .type = DEFECT_ARITHMETIC},
    {"outside the range of representable", .type = DEFECT_ARITHMETIC},
    {"", .type = DEFECT_OTHER},
};

static const char *const out_of_memory_words[] = {
    "out of memory",
    "out-of-memory",
    "allocation size",
    "allocation-size",
    "rss limit",
    "failed to allocate",
    NULL,
};

static const struct stack_heading headings[] = {
    {"freed by thread", STACK_FREED},
    {"allocated by ", STACK_ALLOCATED},
    {"allocated here:", STACK_ALLOCATED},
    {"was created by a heap allocation", STACK_ALLOCATED},
    {"created by ", STACK_IGNORED},
    {"created at:", STACK_IGNORED},
    {"was stored to memory at", STACK_IGNORED},
    {"Live Heap Allocations: ", STACK_IGNORED},
    {"As if synchronized", STACK_IGNORED},
    {"previously acquired by", STACK_IGNORED},
    {0},
};

static const char *const remarks[] = {
    "Hint: ",
    "HINT: ",
    "NOTE: ",
    "This frame has",
    "Cycle in lock order",
    "Location is ",
    "0x%x: note: ",
    "%w can not provide additional info",
    "Register values:",
    "%w = 0x%x %w = 0x",
    "[failed to restore the stack]",
    "Mutex M%d is already",
    "object passed to delete",
    "size of the %w type:",
    NULL,
};

/* "==812==ERROR: AddressSanitizer: ", of which a paste may have lost all before the name. */
static const char *locate_header(struct slice line)
{
    for (const char *const *checker = checkers; *checker; checker++) {
        size_t offset = slice_find(line, *checker);
        struct slice lead = slice_trim_end(slice_head(line, offset));
        struct slice rest = slice_from(slice_from(line, offset), strlen(*checker));
        if (!slice_starts_with_any(rest, WORDS(": ", " failed to allocate", " CHECK failed")))
            continue;
        /* The program gets NULL, and runs on. */
        if (slice_ends_with(lead, "WARNING:") && slice_starts_with(rest, " failed to allocate"))
            return NULL;
        if (!slice_drop_suffix(&lead, "ERROR:") && !slice_drop_suffix(&lead, "WARNING:") &&
            !slice_ends_with(lead, "==") && !slice_contains(rest, " at pc 0x"))
            return NULL;
        struct match pid;
        if (pattern_match(slice_trim_end(lead), "%S==%d==%$", &pid))
            return pid.text[1].data - strlen("==");
        return slice_trim(slice_from(line, lead.size)).data;
    }
    return NULL;
}

/* The headers of C++'s library have no extension. */
static bool could_be_instrumented(struct slice file)
{
    struct slice name = slice_from(file, slice_find_last(file, "/") + 1);
    size_t dot = slice_find_last(name, ".");
    if (dot == SLICE_NOT_FOUND)
        return char_is_letter(slice_at(name, name.size - 1));
    return slice_is_any(slice_from(name, dot + 1),
                        WORDS("c", "cc", "cpp", "cxx", "c++", "C", "cu", "cuh", "m", "mm", "h",
                              "hh", "hpp", "hxx", "H", "tcc", "ipp", "tpp", "txx", "inc", "inl",
                              "def", "y", "yy", "l", "ll", "re", "rl", "xs", "pyx", "f", "F", "f90",
                              "F90"));
}

/* "src/a.c:35:26: runtime error: ". Interpreters have those words too, and they may follow a clock.
 */
static const char *locate_undefined_behaviour(struct slice line)
{
    struct match match;
    if (!pattern_match(line, "%S:%d:%d: runtime error: ", &match))
        return NULL;
    struct slice file = match.text[0];
    if (!could_be_instrumented(file))
        return NULL;
    return native_frame_path_start(line, file.data + file.size);
}

static const char *opens(struct slice line)
{
    return locate_header(line) ?: locate_undefined_behaviour(line);
}

static void read_description(struct report *report, struct slice description)
{
    const struct error_kind *kind = error_kinds;
    while (*kind->words && !slice_contains(description, kind->words))
        kind++;
    report->defect.description = report_text(report, description);
    report->signal.name = kind->signal;
    if (slice_contains_any(description, out_of_memory_words))
        report->kind = KIND_OUT_OF_MEMORY;
    else if (slice_starts_with(description, "timeout after"))
        report->kind = KIND_HANG;
    else
        report->defect.type = kind->type;

    if (report->kind != KIND_CRASH ||
        slice_contains_any(description, WORDS("stack-overflow", "CHECK")))
        report_add_message(report, MESSAGE_FATAL,
                           slice_of(arena_format(&report->arena, "%s: %s", report->defect.checker,
                                                 report->defect.description)));
}

static void read_header(struct report *report, struct slice line)
{
    struct match match;
    if (pattern_find_any(line, WORDS("==%d==", "(pid=%d)"), &match))
        report->process.pid = (int64_t)match.number[0];
    const char *const *checker = checkers;
    while (checker[1] && !slice_contains(line, *checker))
        checker++;
    report->defect.checker = *checker;

    struct slice description = slice_after(line, *checker);
    slice_skip(&description, ":");
    description = slice_trim(description);
    struct number address = {0};
    if (pattern_find_any(description, WORDS("address 0x%x ", " on 0x%x ", "-ed: 0x%x "), &match))
        address = KNOWN(match.number[0]);
    if (pattern_find(description, " (pc 0x%x ", &match) && address.known &&
        match.number[0] == address.value && slice_starts_with(description, "SEGV"))
        report->fault = (struct fault){.access = ACCESS_EXECUTE, .address = address};
    for (const char *const *tail = WORDS(" at pc ", " (pc ", " (pid=", " in thread T"); *tail;
         tail++)
        description = slice_before(description, *tail);
    read_description(report, description);

    /* For any other signal the address is the instruction's, or the sender's pid. */
    if (string_is_any(report->signal.name, "SIGSEGV", "SIGBUS", "EXCEPTION_ACCESS_VIOLATION"))
        report->signal.address = address;
    else if (!report->signal.name)
        report->fault.address = address;
}

/* Unless it is asked for a stack, the place is all that it gives. */
static struct frame read_undefined_behaviour(struct report *report, struct slice line)
{
    struct frame place = {0};
    report->defect.checker = "UndefinedBehaviorSanitizer";
    native_frame_set_place(report, &place, slice_before(line, ": runtime error: "));
    read_description(report, slice_after(line, ": runtime error: "));
    return place;
}

/* Takes "(/lib/libc.so.6+0x2724a)" or "(app:arm64+0x100003f20)" off the end. */
static void take_module(struct report *report, struct slice *text, struct frame *frame)
{
    struct match match;
    *text = slice_trim(slice_before(*text, "(BuildId:"));
    if (slice_drop_suffix(text, "(<unknown module>)") ||
        !pattern_match(*text, "%S(%s+0x%x)%$", &match))
        return;
    struct slice module = match.text[1];
    *text = match.text[0];
    if (pattern_match_any(module, WORDS("%S:arm64", "%S:x86_64"), NULL)) {
        module = slice_head(module, slice_find_last(module, ":"));
        report->process.os = "macos";
    }
    frame->module = report_text(report, module);
    frame->module_offset = KNOWN(match.number[2]);
}

/* Takes the source file off the end. It may lack its line, and its path may have spaces. */
static void take_place(struct report *report, struct slice *text, struct frame *frame)
{
    *text = slice_trim(*text);
    size_t space = slice_find_last(*text, " /");
    if (space == SLICE_NOT_FOUND)
        space = slice_find_last(*text, " ");
    if (space == SLICE_NOT_FOUND)
        return;
    struct slice place = slice_from(*text, space + 1);
    if (!slice_starts_with(place, "<null>") && !native_frame_set_place(report, frame, place)) {
        if (!slice_contains(place, ".") || slice_contains(place, ")"))
            return;
        frame->file = report_text(report, place);
    }
    text->size = space;
}

/* "#1 0x55d1 in settle ledger.c:11:3"; ThreadSanitizer has "#1 settle ledger.c:11 (ledger+0x14d9)".
 */
static bool read_frame(struct sanitizer_log *log, struct slice line)
{
    struct match match, address;
    if (!pattern_match(line, "#%d %s", &match))
        return false;
    struct frame frame = {0};
    struct slice text = match.text[1];
    if (pattern_match_any(text, WORDS("0x%x in ", "0x%x in%$", "0x%x"), &address)) {
        frame.address = KNOWN(address.number[0]);
        text = address.rest;
    }
    take_module(log->report, &text, &frame);
    take_place(log->report, &text, &frame);
    if (!frame.address.known && !frame.module && !frame.file)
        return false;
    if (!slice_is(text, "<null>"))
        native_frame_set_symbol(log->report, &frame, text);

    /* A stack under a heading that is not known is not more of the last one. */
    if (!log->after_frame && log->next_level.known && match.number[0] < log->next_level.value)
        log->stack = STACK_IGNORED;
    log->next_level = KNOWN(match.number[0] + 1);
    finding_add_frame(log->report, log->stack, frame);
    return true;
}

static void begin_access(struct sanitizer_log *log, bool earlier, struct slice line)
{
    struct report *report = log->report;
    struct match match;
    log->stack = earlier ? STACK_EARLIER_ACCESS : STACK_ACCESS;
    if (earlier && report->defect.type == DEFECT_USE_AFTER_FREE) {
        log->stack = STACK_FREED;
        return;
    }
    struct thread *thread = finding_thread(report, log->stack);
    if (pattern_find_any(line, WORDS("thread T%d (%w)%$", "thread T%d"), &match))
        thread->name = report_text(report, slice_between(match.text[0].data - 1, match.rest.data));
    else if (slice_contains(line, "main thread"))
        thread->name = "main";
}

/* "READ of size 8 at 0x6030 thread T0", "Previous write of size 8 at 0x80c0 by thread T1:" */
static bool read_access(struct sanitizer_log *log, struct slice line)
{
    struct report *report = log->report;
    struct match match;
    if (pattern_match(line, "Mutex M%d acquired here while", NULL)) {
        begin_access(log, report->threads.count > 0, line);
        if (finding_thread(report, log->stack)->frames.count > 0)
            log->stack = STACK_IGNORED;
        return true;
    }
    if (!pattern_match(line, "%s of size %d at 0x%x ", &match) ||
        !log_access_named(match.text[0]) || slice_starts_with(line, "Location"))
        return false;
    bool earlier = slice_starts_with(line, "Previous");
    if (earlier) {
        report->defect.earlier_access = log_access_named(match.text[0]);
    } else {
        report->fault.access = log_access_named(match.text[0]);
        report->fault.size = (int64_t)match.number[1];
        report->fault.address = KNOWN(match.number[2]);
    }
    begin_access(log, earlier, line);
    return true;
}

/* The sanitizer lists all the neighbours of an address. The nearest is the one that was meant. */
static void offer_variable(struct sanitizer_log *log, struct slice name, bool local, uint64_t start,
                           uint64_t size)
{
    struct report *report = log->report;
    uint64_t address = report->fault.address.value;
    uint64_t distance =
        address < start ? start - address : address - MIN(address, start + size - 1);
    if (report->defect.variable.name && distance >= log->distance)
        return;
    log->distance = distance;
    report->defect.variable =
        (struct variable){report_text(report, name), local, KNOWN(start), KNOWN(size)};
}

static bool read_location(struct sanitizer_log *log, struct slice line)
{
    struct report *report = log->report;
    struct heap_block *block = &report->heap.block;
    struct match match;
    if (pattern_find(line, " %d-byte region [0x%x,", &match) ||
        pattern_match(line, "Location is heap block of size %d at 0x%x ", &match)) {
        block->size = KNOWN(match.number[0]);
        block->address = KNOWN(match.number[1]);
    } else if (pattern_find(line, "global variable '%s' %S(0x%x) of size %d", &match)) {
        offer_variable(log, match.text[0], false, match.number[2], match.number[3]);
    } else if (pattern_match(line, "Location is global '%s' of size %d at 0x%x", &match)) {
        offer_variable(log, match.text[0], false, match.number[2], match.number[1]);
    } else if (pattern_find(line, "is located in stack of %s at offset %d ", &match)) {
        log->frame_offset = KNOWN(match.number[1]);
        log->stack = STACK_IGNORED;
    } else if (log->frame_offset.known && pattern_match(line, "[%d, %d) '%s'", &match)) {
        uint64_t frame = report->fault.address.value - log->frame_offset.value;
        offer_variable(log, match.text[2], true, frame + match.number[0],
                       match.number[1] - match.number[0]);
    } else {
        return false;
    }
    return true;
}

static bool read_detail(struct report *report, struct slice line)
{
    struct match match;
    if (pattern_match(line, "The signal is caused by a %w memory access", &match))
        report->fault.access = report->fault.access ?: log_access_named(match.text[0]);
    else if (slice_is(line, "Cause: use-after-free"))
        report->defect.type = DEFECT_USE_AFTER_FREE;
    else if (pattern_match(line, "Cause: %w-buffer-", NULL))
        report->defect.type = DEFECT_OUT_OF_BOUNDS;
    else if (slice_contains(line, "dereference of a high value address"))
        report->signal.code = report->signal.address.value ? NULL : "SI_KERNEL";
    else
        return false;
    return true;
}

static bool read_line(struct sanitizer_log *log, struct slice line)
{
    struct match match;
    if (read_frame(log, line))
        return true;
    if (pattern_match(line, "==%d==%_", &match))
        line = match.rest;
    bool located = read_location(log, line);
    if (read_access(log, line) || finding_read_heading(headings, line, &log->stack)) {
        log->next_level.known = false;
        return true;
    }
    return located || read_detail(log->report, line) || pattern_match_any(line, remarks, NULL);
}

/* The "address" of a signal that the program raised is its own pid and uid. */
static void recognise_raised_signal(struct report *report, const struct thread *thread)
{
    const struct frame *top = thread_top_frame(thread);
    if (!report->signal.address.known || !top || !frame_is_system(top) || !frame_is_abort_path(top))
        return;
    report->signal = (struct signal){.name = report->signal.name, .code = "SI_TKILL"};
    report->fault.access = ACCESS_UNKNOWN;
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    struct sanitizer_log log = {.report = report, .stack = STACK_ACCESS};
    struct frame place = {0};
    if (locate_header(opening->text))
        read_header(report, opening->text);
    else
        place = read_undefined_behaviour(report, opening->text);

    for (const struct log_line *line; (line = log_next(reader));) {
        bool is_last = pattern_match(line->text, "SUMMARY: %w: ", NULL);
        bool is_own = line->opens != opening->opens && (is_last || read_line(&log, line->text));
        log.after_frame = is_own && slice_starts_with(line->text, "#");
        if (!is_own)
            continue;
        log_keep(reader, line);
        if (is_last)
            break;
    }
    struct thread *thread = finding_thread(report, STACK_ACCESS);
    if (place.file && thread->frames.count == 0)
        log_add_frame(report, thread, place);
    if (report->signal.name || !report->defect.type)
        log_mark_handler(thread);
    recognise_raised_signal(report, thread);
    finding_doubt_jumper(report);
    /* Leaks are read only so that their stacks are not taken for a debugger's. */
    if (slice_contains(opening->text, "detected memory leaks"))
        return false;
    return report->defect.type != DEFECT_OTHER || thread->frames.count > 0;
}

/*
 * A sanitizer may report the abort with which it ends its own report. UndefinedBehaviorSanitizer
 * goes on after its line, and another may then stop the same access.
 */
static bool continues(const struct report *earlier, const struct report *later)
{
    if (earlier->process.pid)
        return earlier->process.pid == later->process.pid && finding_is_mere_abort(later);
    return findings_share_place(earlier, later) &&
           (later->process.pid || earlier->defect.type == later->defect.type);
}

const struct log_format sanitizer_format = {
    .name = "sanitizer",
    .markers = WORDS("Sanitizer: ", "Sanitizer failed", "Sanitizer CHECK",
                     "libFuzzer: ", ": runtime error: "),
    .opens = opens,
    .parse = parse,
    .patience = 12,
    .continues = continues,
};
