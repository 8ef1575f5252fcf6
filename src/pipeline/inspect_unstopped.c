#include "pipeline/inspect_unstopped.h"

#include "base/text.h"

void unstopped_begin(unstopped_threads *unstopped, const held_threads *threads)
{
    vector_for_each (thread, threads) {
        struct proc_status status;
        if (!thread->stopped && proc_read_status(thread->id, &status))
            *vector_push(NULL, unstopped) =
                (struct unstopped_thread){thread->id, status, thread->spared};
    }
}

void unstopped_end(unstopped_threads *unstopped)
{
    vector_for_each (thread, unstopped) {
        struct proc_status after;
        thread->moved = !proc_read_status(thread->id, &after) || after.state == 'R' ||
                        thread->before.state == 'R' || after.sleeps != thread->before.sleeps;
    }
}

static void note_threads(struct report *report, size_t count, const char *reason)
{
    if (count > 0)
        report_add_note(report, "Read %s without stopping %s: %s.",
                        text_count(count, "thread").text, count == 1 ? "it" : "them", reason);
}

void unstopped_record(const unstopped_threads *unstopped, struct report *report)
{
    size_t spared = 0, uninterruptible = 0, traced = 0, moved = 0;
    pid_t tracer = 0;
    vector_for_each (thread, unstopped) {
        if (thread->spared) {
            spared++;
        } else if (thread->before.state == 'D') {
            uninterruptible++;
        } else if (thread->before.tracer) {
            traced++;
            tracer = thread->before.tracer;
        }
        struct thread *reported = thread->moved ? report_find_thread(report, thread->id) : NULL;
        if (reported) {
            reported->waits_for = (struct lock){0};
            moved += reported->frames.count > 0;
        }
    }

    note_threads(report, spared, "a stop would have disturbed a system call");
    note_threads(report, uninterruptible, "uninterruptible sleep cannot be stopped");
    struct proc_stat stat;
    if (proc_read_stat(tracer, &stat))
        note_threads(
            report, traced,
            arena_format(&report->arena, "process %d (%s) is the tracer", tracer, stat.name));
    if (moved > 0)
        report_add_note(report, "%s ran while being read, so frames may be mixed up there.",
                        text_count(moved, "thread").text);
}
