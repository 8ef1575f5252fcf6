/*
 * What OpenJ9 and IBM's J9 write to the console when they fail: the "Unhandled exception" block
 * or a failed assertion, and then JVMDUMP messages about the dumps that they try to write.
 */
#include "logs/format.h"
#include "logs/formats/java.h"
#include "logs/formats/openj9/fault.h"
#include "logs/parse/facts.h"
#include "logs/parse/pattern.h"
#include "logs/parse/platform.h"
#include "logs/parse/registers.h"
#include "logs/parse/stack.h"
#include "logs/parse/timestamp.h"

enum { VERSION_DISTANCE = 200 };

struct console {
    struct report *report;
    struct thread thread;
    struct j9_fault fault;
    bool has_fault, has_event, in_exception;
    int open_events; /* those of several threads interleave */
};

static const char *const fault_type = "Type=%s vmState=0x%x";
static const char *const assertion = "** ASSERTION FAILED ** at %s:%d: %s";
static const char *const event = "JVMDUMP%dI Processing dump event \"%w\", detail \"%s";

static const struct {
    const char *words, *kind;
} dump_kinds[] = {
    {"System", "core"},     {"Java", "javacore"}, {"Heap", "heap dump"},
    {"Snap", "snap trace"}, {"JIT", "JIT dump"},
};

static const struct {
    const char *type, *signal;
} fault_types[] = {
    {"Segmentation error", "SIGSEGV"}, {"Bus error", "SIGBUS"},
    {"Illegal instruction", "SIGILL"}, {"Floating point error", "SIGFPE"},
    {"Unhandled trap", "SIGTRAP"},
};

static const char *opens(struct slice line)
{
    struct match match;
    if (pattern_find(line, event, &match)) {
        /* Others, such as "user" and "vmstop", only announce a javacore. */
        bool is_failure = slice_is_any(match.text[1], WORDS("gpf", "abort", "traceassert")) ||
                          slice_contains(match.text[2], "OutOfMemoryError");
        return is_failure ? match.start : NULL;
    }
    /* The titles of bug reports quote the type too, with other words round it. */
    if (pattern_find(line, fault_type, &match))
        return match.rest.size == 0 || slice_contains(match.rest, "=") ? match.start : NULL;
    return pattern_locate(line, WORDS(assertion));
}

static const char *dump_kind(struct slice words)
{
    array_for_each (kind, dump_kinds)
        if (slice_starts_with(words, kind->words))
            return kind->kind;
    return "dump";
}

static bool read_dump_message(struct console *log, struct slice line)
{
    struct report *report = log->report;
    struct match match;
    if (pattern_find(line, event, &match)) {
        j9_read_event(report, match.text[1], match.text[2]);
        report->time = report->time ?: timestamp_read(&report->arena, match.text[2]);
        log->has_event = true;
        log->open_events++;
    } else if (!log->has_event) {
        return false;
    } else if (slice_contains(line, "JVMDUMP013I")) {
        log->open_events--;
    } else if (pattern_find(line, "JVMDUMP010I %s dump written to %s", &match)) {
        log_add_dump(report, dump_kind(match.text[0]), match.text[1], SLICE(""));
    } else if (pattern_find(line, "Error in %w dump: %s", &match)) {
        log_add_dump(report, dump_kind(match.text[0]), SLICE(""),
                     slice_between(match.start, match.rest.data));
    } else if (pattern_find(line, "JVMDUMP032I %S.%d.%d.%d.%d.%w", &match)) {
        /* Only the files' names have the pid: core.DATE.TIME.PID.SEQUENCE.dmp. */
        report->process.pid = report->process.pid ?: (int64_t)match.number[3];
    } else if (pattern_find_any(line,
                                WORDS("JVMPORT%dW ", "JVMPORT%dE ", "JVMDUMP%dW ", "JVMDUMP%dE "),
                                &match)) {
        log_add_message(report, MESSAGE_NEARBY, slice_between(match.start, line.data + line.size));
    } else {
        return pattern_find(line, "JVMDUMP%dI ", NULL);
    }
    return true;
}

/* The exception is printed after its dumps, with what ran out and where. */
static bool read_out_of_memory(struct console *log, struct slice line)
{
    struct report *report = log->report;
    struct match match;
    if (report->kind != KIND_OUT_OF_MEMORY)
        return false;
    if (!report->exception.message &&
        pattern_find(line, "java.lang.OutOfMemoryError: %s", &match)) {
        java_set_out_of_memory(report, match.text[0]);
        if (pattern_find(line, "in thread \"%S\"", &match))
            log->thread.name = report_text(report, match.text[0]);
        log->in_exception = true;
        return true;
    }
    log->in_exception = log->in_exception && java_read_frame(report, &log->thread, line);
    return log->in_exception;
}

static bool read_keys(struct console *log, struct slice line)
{
    struct slice key, value = line;
    /* A path may hold spaces, and has its line to itself. */
    if (slice_starts_with(line, "Module=") && slice_take_until(&value, "=", &key))
        return j9_fault_read(&log->fault, log->report, key, value);

    bool found = log_read_registers(log->report, &log->fault.context, line);
    while ((value = slice_take_word(&line)).size > 0)
        if (slice_take_until(&value, "=", &key))
            found |= j9_fault_read(&log->fault, log->report, key, value);
    return found;
}

static bool read_fault(struct console *log, struct slice line)
{
    struct report *report = log->report;
    struct match match;
    struct frame frame = {0};
    if (pattern_find(line, fault_type, &match)) {
        log->has_fault = true;
        report->kind = KIND_CRASH;
        array_for_each (type, fault_types)
            if (slice_is(match.text[0], type->type))
                report->signal.name = type->signal;
        log_add_detail(report, "vmState", match.text[1]);
        read_keys(log, match.rest);
    } else if (pattern_find(line, assertion, &match)) {
        report->kind = KIND_CRASH;
        report->jvm.internal_error = arena_format(
            &report->arena, "%s:%.*s", path_basename(report_text(report, match.text[0])) ?: "",
            SLICE_ARGUMENTS(match.text[1]));
        log_add_message(report, MESSAGE_FATAL, match.text[2]);
    } else if (pattern_match(line, "Target=%w (%s)", &match)) {
        report->jvm.vm = report_text(report, match.text[0]);
        report->process.os_version = report_text(report, match.text[1]);
        platform_read(report, match.text[1]);
    } else if (pattern_match(line, "CPU=%w (%s) (0x%x RAM)", &match)) {
        platform_read_processor(report, match.text[0]);
        report->surroundings.memory.total = KNOWN(match.number[2]);
    } else if (log->has_fault && !log->has_event && j9_read_native_frame(report, line, &frame)) {
        log_add_frame(report, &log->thread, frame);
    } else {
        return log->has_fault && !log->has_event &&
               (read_keys(log, line) ||
                pattern_match_any(line,
                                  WORDS("xmm%d", "XMM%d", "FPR%d", "fpr%d", "V%d",
                                        "-%s Stack Backtrace", "----------%s-%$"),
                                  NULL));
    }
    return true;
}

static bool starts_next_incident(const struct console *log, struct slice line)
{
    struct match match;
    if (pattern_find(line, fault_type, NULL))
        return log->has_fault || log->has_event;
    if (pattern_find(line, assertion, NULL))
        return log->has_event;
    /* An abort, or a second fault, while dumping a crash is part of that crash. */
    return pattern_find(line, event, &match) && log->has_event && log->open_events == 0 &&
           (log->report->kind == KIND_OUT_OF_MEMORY) !=
               slice_contains(match.text[2], "OutOfMemoryError");
}

/*
 * The block has no version, but start scripts and bug reports often print `java -version` above it:
 * "Eclipse OpenJ9 VM 17.0.12.1 (build openj9-0.46.1, JRE 17 Linux…", below Java's own build.
 */
static struct slice read_version_above(struct log_reader *reader, struct report *report)
{
    struct match vm, java;
    for (size_t distance = 1; distance <= VERSION_DISTANCE; distance++) {
        if (!pattern_find_any(
                log_any_before(reader, distance),
                WORDS("Eclipse OpenJ9 VM%s(build %w, JRE", "IBM J9 VM%s(build %w, JRE"), &vm))
            continue;
        log_add_detail(report, "VM version", vm.text[1]);
        report_add_note(report, "The VM is %.*s, by the output of `java -version` above the crash.",
                        SLICE_ARGUMENTS(vm.text[1]));
        return pattern_find(log_any_before(reader, distance + 1), "Runtime %s(build %w", &java)
                   ? slice_before(java.text[1], ")")
                   : SLICE("");
    }
    return SLICE("");
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    struct console log = {.report = report};
    report_add_runtime(report, "openj9", read_version_above(reader, report));
    const struct log_line *before = log_before(reader, 1);
    if (before && slice_ends_with(before->text, "Unhandled exception"))
        log_keep(reader, before);
    for (const struct log_line *line = opening; line; line = log_next(reader)) {
        if (line != opening && line->opens && starts_next_incident(&log, line->text))
            break;
        if (read_dump_message(&log, line->text) || read_out_of_memory(&log, line->text) ||
            read_fault(&log, line->text))
            log_keep(reader, line);
    }

    if (log.has_fault)
        j9_fault_finish(&log.fault, report, &log.thread);
    log.thread.failing = true;
    if (log.thread.frames.count > 0 || log.thread.registers.count > 0)
        *log_add_thread(report) = log.thread;
    return true;
}

/* The JVM dumps on each of the first few OutOfMemoryErrors, which are one shortage. */
static bool continues(const struct report *earlier, const struct report *later)
{
    return earlier->kind == KIND_OUT_OF_MEMORY && later->kind == KIND_OUT_OF_MEMORY &&
           earlier->process.pid == later->process.pid;
}

const struct log_format openj9_format = {
    .name = "openj9",
    .markers = WORDS("vmState=0x", "ASSERTION FAILED **", "Processing dump event"),
    .opens = opens,
    .parse = parse,
    .patience = 20,
    .continues = continues,
};
