/* Go's traceback: after a panic, a fatal error or a signal, or on request from pprof. */
#include "base/debug.h"
#include "logs/format.h"
#include "logs/formats/go/frame.h"
#include "logs/parse/facts.h"
#include "logs/parse/native_frame.h"
#include "logs/parse/pattern.h"
#include "logs/parse/signals.h"
#include "logs/parse/stack.h"

#include <inttypes.h>

enum { MOST_REGISTERS = 40, LINES_OF_A_REASON = 3, LONGEST_MESSAGE = 400 };

struct traceback {
    struct report *report;
    struct go_stack stack;
    bool announced;          /* a header has said why it was printed */
    int64_t first_goroutine; /* to tell when the next dump begins */
    register_list registers;
    bool in_c;        /* the signal arrived there */
    bool interrupted; /* other text has followed the header, and was no recovered panic's */
};

static const char *const signal_headers[] = {
    "SIGSEGV: segmentation violation%$",
    "SIGABRT: abort%$",
    "SIGQUIT: quit%$",
    "SIGBUS: bus error%$",
    "SIGILL: illegal instruction%$",
    "SIGFPE: floating-point exception%$",
    "SIGTRAP: trace trap%$",
    "SIGSYS: bad system call%$",
    "Exception 0x%x 0x%x 0x%x 0x%x%$",
    NULL,
};
static const char *const goroutine_headers[] = {
    "goroutine %d [%s]:", "goroutine %d gp=%s [%s]:", NULL};

/* What the runtime prints between its stacks. */
static const char *const remarks[] = {
    "runtime: ",   "runtime.",           "stack: frame=",  "0x%x: ",        "%x: %x %x",
    "signal recv", "instruction bytes:", "running tests:", "exit status 2", "# labels: ",
    "-----%$",     "panic during panic", "fatal error: ",  "[signal ",      NULL,
};

static const char *opens(struct slice line)
{
    return pattern_locate(line, WORDS("panic: ", "fatal error: ", "[signal %s code=0x",
                                      "goroutine profile: total %d"))
               ?: pattern_locate(line, signal_headers)
                      ?: pattern_locate(line, goroutine_headers);
}

static void set_signal_code(struct report *report, uint64_t code)
{
    report->signal.code = log_signal_code_name(NULL, report->signal.name, (int32_t)code);
}

/* "[signal SIGSEGV: segmentation violation code=0x1 addr=0x8 pc=0x4d991e]", or "[signal 0xb ..." */
static bool read_fault(struct report *report, struct slice line)
{
    struct match match, number;
    if (!pattern_match(line, "[signal %s code=0x%x addr=0x%x ", &match))
        return false;
    report->signal.name = log_signal_mentioned(match.text[0]);
    if (pattern_match(match.text[0], "0x%x", &number))
        report->signal.name = log_windows_exception_name(number.number[0])
                                  ?: log_signal_name(NULL, (int64_t)number.number[0]);
    set_signal_code(report, match.number[1]);
    if (!string_equals(report->signal.name, "SIGFPE"))
        report->signal.address = KNOWN(match.number[2]);
    return true;
}

static bool read_signal(struct report *report, struct slice line)
{
    struct match match;
    if (pattern_match(line, "PC=0x%x", NULL)) {
        if (pattern_find(line, "sigcode=%d", &match) && report->signal.name)
            set_signal_code(report, match.number[0]);
        if (pattern_find(line, "addr=0x%x", &match))
            report->signal.address = KNOWN(match.number[0]);
    } else if (!pattern_match_any(line, signal_headers, &match)) {
        return read_fault(report, line);
    } else if (slice_starts_with(line, "Exception")) {
        report->signal.name = log_windows_exception_name(match.number[0]);
        report->process.os = "windows";
        if (string_equals(report->signal.name, "EXCEPTION_ACCESS_VIOLATION"))
            report->signal.address = KNOWN(match.number[2]);
    } else if (slice_starts_with(line, "SIGQUIT")) {
        report->kind = KIND_DUMP;
        report->source.trigger = "SIGQUIT";
    } else {
        report->signal.name = log_signal_mentioned(line);
    }
    return true;
}

/* A panic that is raised while another is being handled follows it. */
static bool read_reason(struct traceback *traceback, const struct log_line *line)
{
    struct report *report = traceback->report;
    struct slice text = line->text;
    slice_skip(&text, "\\t");
    if (slice_skip(&text, "panic: ")) {
        text = slice_before(text, " [recovered");
        if (!report->panic.message)
            report->panic.message = report_text(report, text);
        else if (!slice_is(text, report->panic.message))
            log_add_message(report, MESSAGE_FATAL, line->text);
    } else if (slice_skip(&text, "fatal error: ")) {
        log_add_message(report, MESSAGE_FATAL, text);
        if (slice_contains_any(text, WORDS("out of memory", "cannot allocate memory")))
            report->kind = KIND_OUT_OF_MEMORY;
    } else if (!read_signal(report, text)) {
        /* From Go 1.23 on, the further lines of a message are indented. */
        bool goes_on = string_ends_with(report->panic.message, ":") ||
                       (report->panic.message && line->indented && !line->after_blank &&
                        !traceback->interrupted && !slice_starts_with(text, "running tests"));
        if (!goes_on || report->messages.count > 0 || line->opens ||
            strlen(report->panic.message) > LONGEST_MESSAGE)
            return false;
        report->panic.message = arena_format(&report->arena, "%s %.*s", report->panic.message,
                                             SLICE_ARGUMENTS(slice_before(text, " [recovered")));
    }
    traceback->announced = true;
    return true;
}

/* The runtime may explain a fatal error first: "runtime: goroutine stack exceeds 1000-byte limit".
 */
static void read_explanation(struct log_reader *reader, struct report *report)
{
    const struct log_line *line;
    for (size_t distance = 1;
         distance <= LINES_OF_A_REASON && (line = log_before(reader, distance)) &&
         slice_starts_with_any(line->text, WORDS("runtime: ", "runtime/cgo: ", "unexpected fault"));
         distance++) {
        struct match match;
        if (pattern_find(line->text, "cannot allocate %d-byte block", &match))
            report->surroundings.memory.requested = KNOWN(match.number[0]);
        else if (slice_starts_with(line->text, "runtime/cgo: "))
            log_add_message(report, MESSAGE_FATAL, line->text);
        else if (!slice_contains_any(line->text, WORDS("sp=0x", "unexpected fault")))
            log_add_message(report, MESSAGE_NEARBY, line->text);
        log_keep(reader, line);
    }
}

static struct thread *begin_stack(struct traceback *traceback, const char *name)
{
    struct thread *thread = log_add_thread(traceback->report);
    thread->name = name;
    traceback->stack = (struct go_stack){.thread = thread};
    return thread;
}

/* "goroutine 17 gp=0xc000002380 m=nil [chan receive, 5 minutes]:" */
static void begin_goroutine(struct traceback *traceback, int64_t id, struct slice line)
{
    struct report *report = traceback->report;
    struct thread *thread =
        begin_stack(traceback, arena_format(&report->arena, "goroutine %" PRId64, id));
    thread->id = id;
    thread->state = report_text(report, slice_before(slice_after(line, " ["), "]:"));
    if (string_starts_with_any(thread->state, "running", "runnable"))
        thread->activity = ACTIVITY_RUNNING;
    else if (!string_starts_with_any(thread->state, "syscall", "idle"))
        thread->activity = ACTIVITY_WAITING;
    thread->task = thread->activity == ACTIVITY_WAITING;
    traceback->first_goroutine = traceback->first_goroutine ?: id;
}

/* pprof's short form: "3 @ 0x442951 0x47cd9d", then "# 0x4d9ace main.main+0x22e /src/main.go:15".
 */
static bool read_profile(struct traceback *traceback, struct slice line)
{
    struct report *report = traceback->report;
    struct match match;
    if (pattern_match(line, "%d @ 0x", &match)) {
        begin_stack(traceback, arena_format(&report->arena, "%" PRIu64 " goroutine%s",
                                            match.number[0], match.number[0] == 1 ? "" : "s"))
            ->task = true;
        return true;
    }
    if (!traceback->stack.thread || !pattern_match(line, "# 0x%x %s+0x%x %s", &match))
        return false;
    struct frame frame = {.function = report_text(report, match.text[1]),
                          .language = LANGUAGE_GO,
                          .address = KNOWN(match.number[0])};
    native_frame_set_place(report, &frame, match.text[3]);
    log_add_frame(report, traceback->stack.thread, frame);
    return true;
}

static bool read_register(struct traceback *traceback, struct slice line)
{
    struct match match;
    if (!traceback->report->signal.name || !pattern_match(line, "%w 0x%x%$", &match) ||
        match.text[0].size > strlen("rflags") || traceback->registers.count >= MOST_REGISTERS)
        return false;
    struct thread holder = {.registers = traceback->registers};
    thread_set_register(&traceback->report->arena, &holder, match.text[0], match.number[1]);
    traceback->registers = holder.registers;
    return true;
}

enum reading { NOT_OURS, OURS, NEXT_INCIDENT };

static enum reading read_line(struct traceback *traceback, const struct log_line *line)
{
    struct report *report = traceback->report;
    struct slice text = line->text;
    struct match match;
    if (pattern_match_any(text, goroutine_headers, &match)) {
        int64_t id = (int64_t)match.number[0];
        if (id && id == traceback->first_goroutine && !traceback->announced)
            return NEXT_INCIDENT;
        if (!traceback->announced && report->threads.count > 0 && !traceback->first_goroutine && id)
            return NEXT_INCIDENT;
        begin_goroutine(traceback, id, text);
        return OURS;
    }
    if (slice_is(text, "runtime stack:")) {
        begin_stack(traceback, "runtime stack");
        return OURS;
    }
    if (report->threads.count == 0 && traceback->interrupted && opens(text) &&
        !slice_starts_with(text, "[signal"))
        return NEXT_INCIDENT;
    if (slice_starts_with(text, "signal arrived during")) {
        traceback->in_c = true;
        return OURS;
    }
    /* On Windows, the goroutine that was in C has no header. */
    if (report->threads.count == 0 && traceback->in_c &&
        pattern_match_any(text, WORDS("runtime.%w(", "syscall.%w("), NULL))
        begin_stack(traceback, "goroutine in C")->state = "syscall";
    if (report->threads.count == 0)
        return read_reason(traceback, line) || read_profile(traceback, text) ||
               pattern_match_any(text, remarks, NULL) ||
               slice_starts_with(text, "goroutine profile");
    if (line->opens && opens(text))
        return NEXT_INCIDENT;
    return read_profile(traceback, text) || go_stack_read(&traceback->stack, report, text) ||
           read_register(traceback, text) || pattern_match_any(text, remarks, NULL);
}

/* A thread's own stack comes first if it was in the runtime or in C, and then its goroutine. */
static struct thread *find_failing(const struct report *report)
{
    struct thread *first = report->threads.items;
    if (first->id == 0 && !string_equals(first->state, "syscall") && report->threads.count > 1 &&
        !first[1].task)
        return &first[1];
    return first->task ? NULL : first;
}

static bool is_panic(const struct frame *frame)
{
    return string_is_any(frame->function, "panic", "runtime.gopanic");
}

static const struct frame *find_panic(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (is_panic(frame))
            return frame;
    return NULL;
}

/* Deferred calls run on top of the first panic, and often raise it again. It is the cause. */
static void mark_deferred_calls(const struct report *report, struct thread *thread)
{
    if (report->signal.name && !string_starts_with(report->panic.message, "runtime error: "))
        return;
    size_t count = 0;
    for (size_t i = 0; i < thread->frames.count; i++)
        if (is_panic(&thread->frames.items[i]))
            count = i;
    for (size_t i = 0; i < count; i++)
        thread->frames.items[i].handler = true;
}

/* `go test` panics on a timer's goroutine to show where the others are. */
static bool read_test_timeout(struct report *report)
{
    struct slice limit = slice_of(report->panic.message);
    if (!slice_skip(&limit, "test timed out after "))
        return false;
    log_add_detail(report, "timeout", slice_before(limit, " "));
    report->panic = (struct panic){0};
    report->kind = KIND_HANG;
    report->source.trigger = "timeout";
    report->source.suspected = true;
    return true;
}

/* People and watchdogs send SIGABRT, like SIGQUIT, to see where the goroutines are. */
static void recognise_sent_abort(const struct traceback *traceback)
{
    struct report *report = traceback->report;
    const struct thread *first = report->threads.items;
    if (!string_equals(report->signal.name, "SIGABRT") ||
        !string_equals(report->signal.code, "SI_USER") || traceback->in_c ||
        report->messages.count > 0 || first->frames.count == 0)
        return;
    report->signal = (struct signal){0};
    report->kind = KIND_DUMP;
    report->source.trigger = "SIGABRT";
    report_add_note(report, "The process was sent SIGABRT, which ended it after this dump.");
}

/* net/http and many servers recover from a panic, and log the stack with debug.Stack(). */
static bool is_logged_by_program(const struct traceback *traceback, struct slice lead)
{
    const struct report *report = traceback->report;
    const struct thread *thread = report->threads.items;
    if ((traceback->announced && report->threads.count > 1) || thread->frames.count == 0)
        return false;
    if (string_contains_any(thread->frames.items[0].function, "runtime/debug.",
                            "net/http.(*conn).serve"))
        return true;
    if (traceback->announced)
        return slice_contains_ignoring_case(lead, "recover");
    return find_panic(thread) > thread->frames.items;
}

/* Without a stack, the words are anybody's: "fatal error: zlib.h: No such file". */
static bool is_unmistakable(const struct report *report, struct slice lead)
{
    if (lead.size == 0 && string_starts_with(report->panic.message, "runtime error: "))
        return true;
    const char *message = report->messages.count > 0 ? report->messages.items[0].text : NULL;
    return report->signal.address.known || report->signal.code ||
           string_starts_with_any(message, "all goroutines are", "concurrent map",
                                  "runtime: ", "unexpected signal during", "sync: ");
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    struct traceback traceback = {.report = report};
    for (const struct log_line *line = opening; line; line = log_next(reader)) {
        enum reading reading = read_line(&traceback, line);
        if (reading == NEXT_INCIDENT)
            break;
        if (reading == OURS)
            log_keep(reader, line);
        traceback.interrupted = reading == NOT_OURS && !slice_contains(line->text, "[recovered");
    }
    report_add_runtime(report, "go", SLICE(""));
    if (report->threads.count == 0)
        return is_unmistakable(report, opening->prefix);
    if (is_logged_by_program(&traceback, opening->prefix)) {
        debug("logs",
              "the stack at line %ju is no incident: the program logged it itself, and went on",
              (uintmax_t)opening->number);
        return false;
    }

    if (read_test_timeout(report))
        return true;
    read_explanation(reader, report);
    recognise_sent_abort(&traceback);
    struct thread *failing = find_failing(report);
    if (!traceback.announced && !(failing && find_panic(failing)))
        report->kind = KIND_DUMP;
    if (failing && report->kind != KIND_DUMP) {
        failing->failing = true;
        failing->registers = traceback.registers;
        if (report->panic.message)
            mark_deferred_calls(report, failing);
    }
    return traceback.announced || report->threads.items[0].frames.count > 0;
}

const struct log_format go_format = {
    .name = "go",
    .markers = WORDS("panic: ", "fatal error: ", "[signal ", "goroutine ", "SIGSEGV: seg",
                     "SIGABRT: abort", "SIGQUIT: quit", "SIGBUS: bus", "SIGILL: ill", "SIGFPE: flo",
                     "SIGTRAP: trace", "SIGSYS: bad", "Exception 0x"),
    .opens = opens,
    .parse = parse,
    .patience = 30,
};
