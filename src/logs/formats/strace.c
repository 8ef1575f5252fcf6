/*
 * strace's output, in which two things are incidents: a process that a signal kills, and one that
 * is still inside a system call when the trace ends.
 */
#include "base/text.h"
#include "logs/format.h"
#include "logs/parse/pattern.h"
#include "logs/parse/signals.h"
#include "logs/parse/stack.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    PATIENCE = 6,
    CALL_LIMIT = 1024,
    DESCRIPTOR_LIMIT = 64,
    LONGEST_KEPT = 256,
    HANDLER_CALLS = 2000, /* a process that makes more after a fault has survived it */
};

/* A trace may be endless, so what is remembered of it has a fixed size. */
struct kept_line {
    int64_t id;
    char text[LONGEST_KEPT];
};

struct trace {
    VECTOR(struct kept_line) unfinished;
    struct kept_line opened[DESCRIPTOR_LIMIT], fault, last_words;
    const char *killed_by;
    int64_t pid;
    uint64_t completed, completed_at_fault;
    bool attached, over;
};

static void keep_text(struct kept_line *kept, int64_t id, struct slice text)
{
    kept->id = id;
    snprintf(kept->text, sizeof kept->text, "%.*s",
             SLICE_ARGUMENTS(utf8_head(text, LONGEST_KEPT - 1)));
}

static bool is_violent(const char *signal)
{
    return log_signal_is_crash(signal) ||
           string_is_any(signal, "SIGKILL", "SIGTRAP", "SIGXCPU", "SIGXFSZ");
}

/* With -f a line begins with a thread's id, and with -t or -r a time follows. */
static int64_t take_thread(struct slice *text)
{
    struct match match;
    int64_t id = 0;
    if (pattern_match_any(*text, WORDS("[pid %d] ", "%d "), &match)) {
        id = (int64_t)match.number[0];
        *text = match.rest;
    }
    if (pattern_match_any(*text, WORDS("%d:%d:%d.%d ", "%d:%d:%d ", "%d.%d "), &match))
        *text = match.rest;
    return id;
}

static const char *include_thread(struct slice line, const char *start)
{
    enum { MOST_FIELDS = 3 };
    const char *from = start, *furthest = start;
    for (int fields = 0; fields < MOST_FIELDS && from > line.data; fields++) {
        for (from--; from > line.data && from[-1] != ' ' && from[0] != '[';)
            from--;
        struct slice rest = slice_between(from, line.data + line.size);
        if (take_thread(&rest) && rest.data == start)
            furthest = from;
    }
    return furthest;
}

static const char *opens(struct slice line)
{
    struct match match;
    if (pattern_find_any(
            line, WORDS("strace: Process %d attached", "Process %d attached - interrupt"), &match))
        return match.start;
    if (pattern_find_any(
            line, WORDS("--- SIG%w {si_signo=", "--- SIG%w (%s) @ ", "+++ killed by SIG%s+++"),
            &match))
        return is_violent(log_signal_mentioned(slice_between(match.start, match.rest.data)))
                   ? include_thread(line, match.start)
                   : NULL;
    if (pattern_find(line, "futex(0x%x, FUTEX_WAIT", &match) &&
        !slice_contains_any(match.rest, WORDS(" = ", "<unfinished")))
        return include_thread(line, match.start);
    return NULL;
}

static void trace_finish_call(struct trace *trace, int64_t id)
{
    vector_for_each (call, &trace->unfinished) {
        if (call->id == id) {
            vector_remove(&trace->unfinished, (size_t)(call - trace->unfinished.items), 1);
            return;
        }
    }
}

static void trace_complete_call(struct trace *trace, int64_t id, struct slice text)
{
    struct match match;
    trace->completed += !slice_contains_any(text, WORDS("ETIMEDOUT", "ERESTART", "(Timeout)"));
    if (pattern_match_any(text, WORDS("open(\"%S) = %d", "openat(%S) = %d"), &match) &&
        match.number[1] < DESCRIPTOR_LIMIT)
        keep_text(&trace->opened[match.number[1]], id, text);
    else if (pattern_match(text, "close(%d", &match) && match.number[0] < DESCRIPTOR_LIMIT)
        trace->opened[match.number[0]].text[0] = '\0';
    else if (pattern_match_any(
                 text, WORDS("write(2, \"%S\"", "writev(2, [{iov_base=\"%s\", iov_len"), &match))
        keep_text(&trace->last_words, id, slice_before(match.text[0], "\\n"));
    if ((slice_contains(slice_before(text, "("), "sigreturn") && id == trace->fault.id) ||
        trace->completed > trace->completed_at_fault + HANDLER_CALLS)
        trace->fault.text[0] = '\0';
}

static bool trace_read_call(struct trace *trace, int64_t id, struct slice text)
{
    struct slice rest = text;
    bool resumed = slice_starts_with(text, "<... ");
    if (!resumed && (slice_take_while(&rest, char_is_word).size == 0 ||
                     !slice_starts_with(rest, "(") || text.data[0] < '_'))
        return false;
    trace_finish_call(trace, id);
    if (slice_contains(text, ") = "))
        trace_complete_call(trace, id, text);
    else if (!resumed && trace->unfinished.count < CALL_LIMIT)
        keep_text(vector_push(NULL, &trace->unfinished), id, text);
    return true;
}

static bool trace_read_event(struct trace *trace, int64_t id, struct slice text)
{
    struct match match;
    if (slice_starts_with(text, "--- ")) {
        if (is_violent(log_signal_mentioned(text)) &&
            (!trace->fault.text[0] || trace->fault.id != id)) {
            keep_text(&trace->fault, id, text);
            trace->completed_at_fault = trace->completed;
        }
    } else if (pattern_match(text, "+++ killed by %w", &match)) {
        const char *signal = log_signal_mentioned(match.text[0]);
        trace_finish_call(trace, id);
        if (is_violent(signal)) {
            trace->killed_by = signal;
            trace->pid = id ?: trace->pid; /* the leader of a process goes last */
        }
    } else if (pattern_match(text, "+++ exited with %d", &match)) {
        trace_finish_call(trace, id);
        if (id == trace->fault.id && match.number[0] == 0)
            trace->fault.text[0] = '\0';
        trace->over = id == trace->fault.id && trace->fault.text[0];
    } else {
        return false;
    }
    return true;
}

static bool trace_read_line(struct trace *trace, struct slice text)
{
    struct match match;
    if (pattern_match_any(text, WORDS("strace: Process %d attached", "Process %d attached"),
                          &match)) {
        trace->attached |= trace->completed == 0 && trace->unfinished.count == 0;
        if (trace->attached && !trace->pid)
            trace->pid = (int64_t)match.number[0];
        return true;
    }
    int64_t id = take_thread(&text);
    if (trace_read_event(trace, id, text) || trace_read_call(trace, id, text))
        return true;
    return pattern_find_any(text, WORDS("Process %d detached", "<detached ...>"), NULL);
}

/* After a death come only the same lines for the other threads, and after a detach no others. */
static bool trace_goes_on(const struct trace *trace, struct slice text, bool detached)
{
    if (trace->killed_by)
        return slice_contains(text, "+++ killed by") && slice_contains(text, trace->killed_by) &&
               take_thread(&text);
    return !trace->over && (!detached || slice_contains(text, "detached"));
}

static void add_open_files(struct report *report, const struct trace *trace)
{
    array_for_each (opened, trace->opened) {
        struct match match;
        if (!pattern_find(slice_of(opened->text), "\"%s\", O_%s", &match))
            continue;
        *vector_push(&report->arena, &report->process.open_files) = (struct open_file){
            .path = report_text(report, match.text[0]),
            .mode = slice_starts_with(match.text[1], "RDONLY") ? "read"
                    : slice_starts_with(match.text[1], "RDWR") ? "read-write"
                                                               : "write",
            .descriptor = KNOWN((uint64_t)(opened - trace->opened)),
        };
    }
}

static void describe_crash(struct report *report, const struct trace *trace)
{
    struct slice fault = slice_of(trace->fault.text);
    struct signal *signal = &report->signal;
    struct match match;
    if (string_equals(trace->killed_by, "SIGKILL"))
        fault = SLICE("");
    signal->name = log_signal_mentioned(fault) ?: trace->killed_by;
    if (pattern_find(fault, "si_code=%w,", &match))
        signal->code = report_text(report, match.text[0]);
    if (pattern_find(fault, "si_addr=0x%x", &match))
        signal->address = KNOWN(match.number[0]);
    else if (slice_contains_any(fault, WORDS("si_addr=NULL", "si_addr=0}")))
        signal->address = KNOWN(0);
    if (pattern_find(fault, "si_pid=%d", &match)) {
        int64_t sender = (int64_t)match.number[0];
        bool own = string_equals(signal->code, "SI_TKILL");
        report->process.pid = own ? sender : report->process.pid;
        signal->sender_pid = own ? 0 : sender;
    }
    report_add_message(report,
                       string_equals(signal->name, "SIGABRT") ? MESSAGE_FATAL : MESSAGE_NEARBY,
                       slice_of(trace->last_words.text));
    *log_add_thread(report) = (struct thread){.id = trace->fault.id, .failing = true};
}

/* By what `strace -y` or `-yy` prints after its number. */
static enum wait_class class_of_descriptor(struct slice text)
{
    if (slice_starts_with(text, "pipe:"))
        return WAIT_PIPE;
    if (slice_starts_with_any(text, WORDS("socket:", "TCP", "UDP", "UNIX")))
        return WAIT_SOCKET;
    return slice_starts_with(text, "/") ? WAIT_FILE : WAIT_OTHER;
}

static void describe_wait(struct report *report, const struct trace *trace,
                          const struct kept_line *call)
{
    struct slice text = slice_of(call->text), name = slice_take_while(&text, char_is_word);
    struct thread *thread = log_add_thread(report);
    struct match match;
    thread->id = call->id ?: trace->pid;
    struct system_call *blocked = &thread->system_call;
    system_call_set_name(blocked, report_text(report, name));
    if (blocked->wait.class == WAIT_FUTEX && pattern_match(text, "(%w, ", &match)) {
        blocked->timed = blocked->wait.timed = slice_contains(text, "{");
        thread->waits_for = blocked->wait;
        thread->waits_for.kind = "futex";
        thread->waits_for.id = report_text(report, match.text[0]);
    } else if (pattern_match(text, "(%d<%s>", &match)) {
        blocked->object = report_text(report, match.text[1]);
        if (blocked->wait.class == WAIT_OTHER)
            blocked->wait.class = class_of_descriptor(match.text[1]);
    } else if (pattern_match(text, "(%d,", &match) && !slice_contains(name, "select")) {
        blocked->object = arena_format(&report->arena, "%s %" PRId64,
                                       blocked->wait.class == WAIT_CHILD ? "child" : "descriptor",
                                       (int64_t)match.number[0]);
    }
}

static void trace_free(struct trace *trace)
{
    vector_free(&trace->unfinished);
}

static void replay_earlier_lines(struct log_reader *reader, struct trace *trace)
{
    size_t count = 0;
    while (log_before(reader, count + 1))
        count++;
    for (; count > 0; count--) {
        struct slice text = log_before(reader, count)->text;
        struct match match;
        if (pattern_find(text, "strace %S-p %d", &match) ||
            pattern_find(text, "strace -%Sp %d", &match))
            trace->pid = (int64_t)match.number[1];
        else if (slice_contains(text, ") = ") && trace_read_line(trace, text) && count <= PATIENCE)
            log_keep(reader, log_before(reader, count));
    }
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    AUTO(trace_free) struct trace trace = {0};
    if (!slice_contains(opening->text, " attached"))
        replay_earlier_lines(reader, &trace);
    bool detached = false;
    for (const struct log_line *line = opening; line && trace_goes_on(&trace, line->text, detached);
         line = log_next(reader)) {
        if (!trace_read_line(&trace, line->text))
            continue;
        log_keep(reader, line);
        detached |= trace.attached && slice_contains(line->text, "detached");
    }

    report->process.os = "linux";
    report->process.pid = trace.pid;
    add_open_files(report, &trace);
    if (trace.killed_by || trace.fault.text[0]) {
        describe_crash(report, &trace);
        return true;
    }
    vector_for_each (call, &trace.unfinished)
        describe_wait(report, &trace, call);
    bool stood_still = trace.completed == 0 || !trace.attached;
    report->kind = stood_still ? KIND_HANG : KIND_DUMP;
    return report->threads.count > 0;
}

const struct log_format strace_format = {
    .name = "strace",
    .markers =
        WORDS("strace: Process", "attached - interrupt", "--- SIG", "+++ killed", "FUTEX_WAIT"),
    .opens = opens,
    .parse = parse,
    .from_outside = true,
    .patience = PATIENCE,
};
