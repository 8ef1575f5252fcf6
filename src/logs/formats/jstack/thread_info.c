/*
 * Java's ThreadInfo as text, which is how Jenkins, Hadoop, test runners and many a watchdog dump
 * their own threads. A lock is named by its identity hash:
 *
 *     "pay" daemon prio=5 Id=12 BLOCKED on java.lang.Object@1b2c3d4e owned by "refund" Id=13
 *         at shop.Till.pay(Till.java:10)
 *         -  locked java.lang.Object@5e6f7a8b
 */
#include "logs/format.h"
#include "logs/formats/java.h"
#include "logs/parse/pattern.h"
#include "logs/parse/stack.h"

static bool match_header(struct slice line, struct match *match)
{
    return pattern_match(line, "\"%s\" %sId=%d %w", match) &&
           slice_is_any(match->text[3], WORDS("RUNNABLE", "BLOCKED", "WAITING", "TIMED_WAITING"));
}

static const char *opens(struct slice line)
{
    struct match match;
    struct slice quoted = slice_from(line, slice_find(line, "\""));
    return match_header(quoted, &match) ? quoted.data : NULL;
}

static struct thread *add_thread(struct report *report, const struct match *header)
{
    struct thread *thread = log_add_thread(report);
    thread->name = report_text(report, header->text[0]);
    thread->daemon = slice_contains(header->text[1], "daemon");
    thread->id = (int64_t)header->number[2];
    java_set_state(thread, report_text(report, header->text[3]));

    /* A thread in Object.wait() has an "owner" too, but does not want the monitor yet. */
    struct match wait;
    bool blocked = string_equals(thread->state, "BLOCKED");
    if (pattern_match(header->rest, "on %w@%x owned by \"%S\" Id=%d", &wait) &&
        (blocked || slice_starts_with(wait.text[0], "java.util.concurrent."))) {
        thread->waits_for = java_lock(report, blocked, wait.number[1], wait.text[0]);
        thread->waits_for.owner.id = (int64_t)wait.number[3];
        thread->waits_for.timed = string_equals(thread->state, "TIMED_WAITING");
    }
    return thread;
}

static bool read_stack_line(struct report *report, struct thread *thread, struct slice line)
{
    struct match match;
    bool is_monitor = slice_starts_with(line, "- locked ");
    if (pattern_match_any(line, WORDS("- locked %w@%x%$", "- %w@%x%$"), &match)) {
        java_hold(report, thread, java_lock(report, is_monitor, match.number[1], match.text[0]));
        return true;
    }
    return java_read_frame(report, thread, line) ||
           slice_starts_with_any(line, WORDS("- blocked on ", "- waiting on ", "...",
                                             "Number of locked synchronizers"));
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    report->kind = KIND_DUMP;
    struct thread *thread = NULL;
    for (const struct log_line *line = opening; line; line = log_next(reader)) {
        struct match header;
        if (match_header(line->text, &header)) {
            if (thread && report->threads.items[0].id == (int64_t)header.number[2])
                break;
            thread = add_thread(report, &header);
        } else if (!thread || !read_stack_line(report, thread, line->text)) {
            continue;
        }
        log_keep(reader, line);
    }
    report_add_runtime(report, "hotspot", SLICE(""));
    /* Programs log one thread to say what is slow, and run on. */
    return report->threads.count > 1;
}

const struct log_format thread_info_format = {
    .name = "jstack",
    .markers = WORDS(" Id="),
    .opens = opens,
    .parse = parse,
    .patience = 6,
};
