#include "logs/formats/hotspot/hs_err.h"
#include "logs/formats/java.h"
#include "logs/parse/facts.h"
#include "logs/parse/pattern.h"
#include "logs/parse/platform.h"
#include "logs/parse/signals.h"

enum { THREAD_ID_LIMIT = 1 << 22 };

static const struct log_fact allocation_facts[] = {
    FACT_NUMBER("...failed to allocate %d bytes", surroundings.memory.requested, 1),
    FACT_NUMBER("...failed to map %d bytes", surroundings.memory.requested, 1),
    FACT_NUMBER("...failed to protect %d bytes", surroundings.memory.requested, 1),
    FACT_NUMBER("...requested %d bytes", surroundings.memory.requested, 1),
    {0},
};

static bool read_banner(struct hs_err *log, struct slice text)
{
    if (slice_starts_with(text, "There is insufficient memory")) {
        log->report->kind = KIND_OUT_OF_MEMORY;
        log->list = HS_ERR_ERROR_TEXT;
        return true;
    }
    return slice_contains(text, "error has been detected by");
}

static void read_signal(struct hs_err *log, const struct match *match)
{
    struct report *report = log->report;
    if (slice_starts_with_any(match->text[0], WORDS("SIG", "EXCEPTION_"))) {
        report->signal.name = report_text(report, match->text[0]);
        log->pc = match->rest.size > 0 ? KNOWN(match->number[2]) : (struct number){0};
    }
    if (slice_contains(match->rest, "(sent by kill)"))
        report->signal.code = "SI_USER";
}

/* The line that says what happened, with the ids of the process and the thread. */
static bool read_error(struct hs_err *log, struct slice text)
{
    struct report *report = log->report;
    struct match match;
    if (pattern_match(text, "Internal Error (0x%x)", &match)) {
        /* A Windows exception for which the JVM has no name. */
        report->signal.name =
            log_windows_exception_name(match.number[0])
                ?: arena_format(&report->arena, "0x%.*s", SLICE_ARGUMENTS(match.text[0]));
    } else if (pattern_match_any(text, WORDS("Internal Error (%s)", "Out of Memory Error (%s)"),
                                 &match)) {
        report->jvm.internal_error = path_basename(report_text(report, match.text[0]));
        if (slice_starts_with(text, "Out of"))
            report->kind = KIND_OUT_OF_MEMORY;
    } else if (pattern_match(text, "%w (0x%x) at pc=%x", &match)) {
        read_signal(log, &match);
    } else if (!log->has_error || !pattern_match_any(text, WORDS("pid=%d", "tid=%d"), NULL)) {
        return false;
    }
    log->has_error = true;
    log->list = HS_ERR_ERROR_TEXT;
    if (pattern_find(text, "pid=%d", &match))
        report->process.pid = (int64_t)match.number[0];
    /* Up to JDK 8 this is a pthread_t, which is an address, except on Windows. */
    if (pattern_find_any(text, WORDS("tid=0x%x", "tid=%d"), &match) &&
        match.number[0] < THREAD_ID_LIMIT)
        hs_err_thread(log)->id = (int64_t)match.number[0];
    return true;
}

/* "6.0_38-b05", or "OpenJDK Runtime Environment 18.9 (11.0.16+8) (build 11.0.16+8-LTS)". */
static void read_java_version(struct report *report, struct slice text)
{
    struct slice version = slice_trim(slice_before(slice_before(text, "(build"), "build "));
    struct match match;
    if (pattern_match(version, "%S(%w)", &match) || pattern_match(text, "%S(%w) (", &match)) {
        log_add_detail(report, "JRE", text);
        version = match.text[1];
    }
    if (char_is_digit(slice_at(version, 0)))
        report_add_runtime(report, "hotspot", version);
}

/* "OpenJDK 64-Bit Server VM (25.191-b12 mixed mode linux-amd64 compressed oops)" */
static void read_vm(struct report *report, struct slice text)
{
    report->jvm.vm = report_text(report, text);
    /* Before the mode stands the vendor's text, which may name anything. */
    struct slice platform = slice_contains(text, " mode") ? slice_after(text, " mode") : text;
    if (slice_contains(platform, "bsd-"))
        report->process.os = "macos";
    platform_read(report, platform);
}

/* "/app/core.7", "/app/core or core.7", or the words for a core_pattern that pipes to a program. */
static void read_core_path(struct report *report, struct slice text)
{
    log_add_detail(report, "core", text);
    if (!slice_starts_with(text, "Core dumps may be processed"))
        log_add_dump(report, "core", slice_before(slice_before(text, " or core"), " (max size"),
                     SLICE(""));
}

static bool read_dump(struct hs_err *log, struct slice text)
{
    struct match match;
    if (pattern_match_any(
            text, WORDS("Failed to write core dump.%s", "No core dump will be written.%s"), &match))
        log_add_dump(log->report, "core", SLICE(""), match.text[0]);
    else if (slice_starts_with(text, "CreateCoredumpOnCrash turned off"))
        log_add_dump(log->report, "core", SLICE(""), text);
    else if (pattern_match(text, "Core dump %s. Default location:%s", &match))
        read_core_path(log->report, slice_trim(match.text[1]));
    else if (slice_starts_with(text, "Can not save log file"))
        log_add_dump(log->report, "hs_err", SLICE(""), text);
    else
        return false;
    return true;
}

static bool read_statement(struct hs_err *log, struct slice text)
{
    struct match match;
    enum hs_err_list next = HS_ERR_NO_LIST;
    if (pattern_match(text, "JRE version:%s", &match))
        read_java_version(log->report, match.text[0]);
    else if (pattern_match(text, "Java VM:%s", &match))
        read_vm(log->report, match.text[0]);
    else if (slice_starts_with(text, "Problematic frame:"))
        next = HS_ERR_PROBLEMATIC_FRAME;
    else if (slice_starts_with(text, "An error report file with more information"))
        next = HS_ERR_FILE_PATH;
    else if (!read_dump(log, text) &&
             !slice_starts_with_any(text,
                                    WORDS("Possible ", "If you would like", "This output file")))
        return false;
    log->list = next;
    return true;
}

static void read_error_text(struct report *report, struct slice text)
{
    struct match match;
    if (pattern_find(text, "OutOfMemory encountered: %s", &match))
        java_set_out_of_memory(report, match.text[0]);
    else if (slice_starts_with(text, "java.lang.OutOfMemoryError"))
        report->kind = KIND_OUT_OF_MEMORY;
    log_read_facts(report, allocation_facts, text);
    log_add_message(report, MESSAGE_FATAL, text);
}

/* The line that the one before it announced. */
static bool read_announced(struct hs_err *log, struct slice text, bool has_mark)
{
    struct report *report = log->report;
    if (log->list == HS_ERR_PROBLEMATIC_FRAME) {
        if (!hs_err_read_frame(report, text, &log->problematic))
            return false;
    } else if (log->list == HS_ERR_FILE_PATH) {
        struct match match;
        log_add_dump(report, "hs_err", text, SLICE(""));
        if (!report->process.pid && pattern_find(text, "hs_err_pid%d", &match))
            report->process.pid = (int64_t)match.number[0];
    } else if (log->list == HS_ERR_ERROR_TEXT &&
               (has_mark || slice_contains_any(text, WORDS("failed", "rror:", "Cannot create")))) {
        read_error_text(report, text);
    } else {
        return false;
    }
    log->list = HS_ERR_NO_LIST;
    return true;
}

bool hs_err_read_header(struct hs_err *log, struct slice line)
{
    /* Markdown takes the marks for headings, so a paste may have lost them. */
    bool has_mark = slice_skip(&line, "#");
    struct slice text = slice_trim(line);
    if (text.size == 0)
        return true;
    if (read_banner(log, text) || read_error(log, text) || read_statement(log, text) ||
        read_announced(log, text, has_mark))
        return true;
    return has_mark && char_is_space(slice_at(line, 0));
}
