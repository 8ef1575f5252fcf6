/*
 * The javacore file of OpenJ9 and IBM's JVMs from 1.4.2 on. Every line begins with a tag that says
 * what it is, such as 3XMTHREADINFO; the digit is its depth in the outline.
 */
#include "base/clock.h"
#include "logs/format.h"
#include "logs/formats/java.h"
#include "logs/formats/openj9/fault.h"
#include "logs/formats/openj9/javacore_threads.h"
#include "logs/parse/facts.h"
#include "logs/parse/pattern.h"
#include "logs/parse/platform.h"
#include "logs/parse/registers.h"
#include "logs/parse/signals.h"
#include "logs/parse/stack.h"
#include "logs/parse/timestamp.h"

struct javacore {
    struct report *report;
    struct j9_fault fault;
    struct javacore_threads threads;
    const char *started, *local_time;
    int64_t pid_in_name;
    bool has_event, has_end;
};

static const struct log_fact facts[] = {
    FACT_TEXT("2XHOSLEVEL OS Level : %s", process.os_version),
    FACT_TEXT("1CIVMVERSION %s", jvm.vm),
    FACT_TEXT("2CIENVVAR HOSTNAME=%s", host),
    FACT_ID("1CIPROCESSID Process ID: %d", process.pid),
    FACT_LIMIT("2CIUSERLIMIT RLIMIT_AS %d", "address space", 1),
    FACT_LIMIT("2CIUSERLIMIT RLIMIT_CORE %d", "core size", 1),
    FACT_LIMIT("2CIUSERLIMIT RLIMIT_NOFILE %d", "descriptors", 1),
    FACT_LIMIT("2CIUSERLIMIT RLIMIT_NPROC %d", "threads", 1),
    FACT_NUMBER("3CICGRPINFO Memory Limit : %d bytes", surroundings.memory.limit, 1),
    FACT_NUMBER("3CICGRPINFO Memory Usage : %d bytes", surroundings.memory.usage, 1),
    FACT_NUMBER("3CICGRPINFO Memory Max Usage : %d bytes", surroundings.memory.peak, 1),
    FACT_DETAIL("1CIJAVAVERSION %s", "JRE"),
    FACT_DETAIL("1STHEAPTOTAL Total memory: %d", "Java heap size"),
    FACT_DETAIL("1STHEAPINUSE Total memory in use: %d", "Java heap in use"),
    {0},
};

/* An excerpt may start at any of these. */
static const char *opens(struct slice line)
{
    return pattern_locate(line, WORDS("0SECTION TITLE subcomponent", "1TISIGINFO %w",
                                      "1LKDEADLOCK Deadlock", "3XMTHREADINFO \""));
}

/*
 * Dump Event "gpf" (00002000) received; Dump Requested By User ...; or 1.4.2's "signal 11
 * received".
 */
static void read_event(struct javacore *core, struct slice text)
{
    struct report *report = core->report;
    struct match match;
    core->has_event = true;
    if (pattern_match(text, "Dump Event \"%w\"%s", &match)) {
        j9_read_event(report, match.text[0], match.text[1]);
    } else if (pattern_match(text, "signal %d received", &match) &&
               log_signal_is_crash(log_signal_name(NULL, (int64_t)match.number[0]))) {
        report->kind = KIND_CRASH;
        core->fault.signal = KNOWN(match.number[0]);
    } else if (slice_contains_any(text, WORDS("OUTOFMEMORY", "OutOfMemory"))) {
        java_set_out_of_memory(report, SLICE(""));
    }
    log_add_detail(report, "event", text);
}

static void read_time(struct javacore *core, struct slice text)
{
    core->report->time = core->report->time ?: timestamp_read(&core->report->arena, text);
}

/* Newer versions give the time in UTC first, and the start in local time. */
static void read_start(struct javacore *core, struct slice text)
{
    core->started = timestamp_read(&core->report->arena, text);
}

static void read_local_time(struct javacore *core, struct slice text)
{
    core->local_time = timestamp_read(&core->report->arena, text);
    read_time(core, text);
}

/* Before Java 8 only the file's name has the pid: javacore.DATE.TIME.PID[.SEQUENCE].txt. */
static void read_file_name(struct javacore *core, struct slice text)
{
    struct match match;
    if (pattern_find(text, "javacore.%d.%d.%d.", &match))
        core->pid_in_name = (int64_t)match.number[2];
}

static void read_platform(struct javacore *core, struct slice text)
{
    platform_read(core->report, text);
}

static void read_processor(struct javacore *core, struct slice text)
{
    platform_read_processor(core->report, text);
}

/* "JRE 1.8.0 Linux amd64-64 (build 8.0.5.41 - ...)", "J2RE 6.0 IBM J9 2.4 Windows XP x86-32 ..." */
static void read_version(struct javacore *core, struct slice text)
{
    struct match match;
    if (!pattern_match(text, "%w %w %s", &match))
        return;
    struct slice version = match.text[1], rest = match.text[2];
    /* From Java 9 on, the update is only in the build. */
    if (!slice_contains(version, ".") && pattern_find(rest, "(build %w)", &match) &&
        slice_starts_with(match.text[0], arena_slice(&core->report->arena, version)))
        version = match.text[0];
    report_add_runtime(core->report, "openj9", version);
    platform_read(core->report, slice_before(rest, "build"));
}

static void read_command(struct javacore *core, struct slice text)
{
    if (!slice_starts_with(text, "[not available]") && core->report->process.command.count == 0)
        log_add_words(core->report, &core->report->process.command, text);
}

static void read_option(struct javacore *core, struct slice text)
{
    if (slice_starts_with(text, "-"))
        log_add_words(core->report, &core->report->jvm.options, slice_before(text, " "));
}

static void read_fault(struct javacore *core, struct slice text)
{
    struct slice key;
    if (slice_take_until(&text, ":", &key))
        j9_fault_read(&core->fault, core->report, key, slice_trim(text));
}

static void read_register(struct javacore *core, struct slice text)
{
    log_read_registers(core->report, &core->fault.context, text);
}

/* The last trace points of the current thread say which assertion failed. */
static void read_history(struct javacore *core, struct slice text)
{
    if (slice_skip_past(&text, "** ASSERTION FAILED **") && core->report->messages.count == 0)
        report_add_message(core->report, MESSAGE_FATAL,
                           slice_of(arena_format(&core->report->arena, "ASSERTION FAILED%.*s",
                                                 SLICE_ARGUMENTS(text))));
}

static const struct {
    const char *tag;
    void (*read)(struct javacore *core, struct slice text);
} readers[] = {
    {"1TISIGINFO", read_event},       {"1TIDATETIMEUTC", read_time},
    {"1TIDATETIME", read_local_time}, {"1CISTARTTIME", read_start},
    {"1TIFILENAME", read_file_name},  {"2XHOSLEVEL", read_platform},
    {"3XHCPUARCH", read_processor},   {"1CIJAVAVERSION", read_version},
    {"1CICMDLINE", read_command},     {"2CIUSERARG", read_option},
    {"1XHEXCPCODE", read_fault},      {"1XHEXCPMODULE", read_fault},
    {"2XHREGISTER", read_register},   {"3XEHSTTYPE", read_history},
};

static bool is_tag(struct slice word)
{
    if (slice_is(word, "NULL"))
        return true;
    struct slice letters = slice_from(word, 1);
    return char_is_digit(slice_at(word, 0)) &&
           slice_take_while(&letters, char_is_letter).size >= 4 && word.data[1] <= 'Z' &&
           slice_take_while(&letters, char_is_word).size <= 1 && letters.size == 0;
}

static bool read_line(struct javacore *core, struct slice line)
{
    struct slice text = line, tag = slice_take_word(&text);
    if (!is_tag(tag))
        return false;
    /* Most of a javacore is its list of classes. */
    if (slice_starts_with(slice_from(tag, 1), "CL"))
        return true;
    text = slice_trim(text);
    core->has_end = slice_contains(text, "END OF DUMP");
    log_read_facts(core->report, facts, line);
    javacore_threads_read(&core->threads, core->report, tag, text);
    array_for_each (reader, readers)
        if (slice_is(tag, reader->tag))
            reader->read(core, text);
    return true;
}

static void finish(struct javacore *core)
{
    struct report *report = core->report;
    struct thread *current = javacore_threads_finish(&core->threads, report);
    if (core->fault.signal.known || core->fault.windows_code.known)
        report->kind = KIND_CRASH;
    report->process.pid = report->process.pid ?: core->pid_in_name;
    report_add_runtime(report, "openj9", SLICE(""));

    int64_t start, end;
    if (core->started && core->local_time && clock_parse(core->started, &start) &&
        clock_parse(core->local_time, &end) && end >= start)
        report->process.uptime_ms = KNOWN((uint64_t)(end - start));
    /* In any other dump the current thread is the one that writes it, and is not to blame. */
    if (report->kind == KIND_CRASH)
        j9_fault_finish(&core->fault, report, current ?: log_add_thread(report));
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    struct javacore core = {.report = report};
    report->kind = KIND_DUMP;
    for (const struct log_line *line = opening; line && !core.has_end; line = log_next(reader)) {
        bool is_title = slice_starts_with(line->text, "0SECTION TITLE") ||
                        (slice_starts_with(line->text, "1TISIGINFO") &&
                         (core.has_event || report->threads.count > 0));
        if (line != opening && line->opens && is_title)
            break;
        if (read_line(&core, line->text))
            log_keep(reader, line);
    }
    report->source.truncated = !core.has_end;
    finish(&core);
    return true;
}

const struct log_format javacore_format = {
    .name = "javacore",
    .markers = WORDS("TITLE subcomponent", "1TISIGINFO", "1LKDEADLOCK", "3XMTHREADINFO"),
    .opens = opens,
    .parse = parse,
    .patience = 200,
    .compare = java_compare_dumps,
};
