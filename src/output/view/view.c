#include "output/view/view.h"

#include "base/text.h"
#include "names/command.h"
#include "names/labels.h"
#include "names/roles.h"
#include "names/test_runner.h"

#include <inttypes.h>

enum { MOST_STEPS = 4, MOST_LINKS = 12 };

static const char *badge_for(const struct report *report)
{
    static const char *const badges[] = {
        [KIND_UNKNOWN] = "REPORT",      [KIND_CRASH] = "CRASH",
        [KIND_HANG] = "HANG",           [KIND_DUMP] = "SNAPSHOT",
        [KIND_EXCEPTION] = "EXCEPTION", [KIND_OUT_OF_MEMORY] = "OUT OF MEMORY",
    };
    return report->warning ? "WARNING" : badges[report->kind];
}

static void add_clause(struct buffer *out, const char *clause)
{
    if (clause)
        buffer_format(out, "%s%s", out->size ? ", " : "", clause);
}

static const char *describe_pid(struct arena *arena, int64_t pid, int64_t inner_pid)
{
    if (inner_pid)
        return arena_format(arena, "pid %" PRId64 ", %" PRId64 " in its container", pid, inner_pid);
    return arena_format(arena, "pid %" PRId64, pid);
}

/* A job of ranks is known by its launcher. */
static void add_identity(struct buffer *text, struct arena *arena, const struct report *report)
{
    const struct job_summary *job = &report->job;
    const struct rank *rank = &report->process.rank;
    bool of_ranks = job->members.count > 0 && job->members.items[0].ranks;
    bool by_launcher = of_ranks && job->root_pid && report_is_snapshot(report);
    int64_t pid = by_launcher ? job->root_pid : report->process.pid;
    int64_t inner_pid = by_launcher ? 0 : report->process.inner_pid;
    const struct test *test = by_launcher ? NULL : report_test(report);
    if (test)
        buffer_format(text, "%s, in %s", label_test(arena, test), test->runner);
    else
        buffer_add(text, by_launcher ? job->root_command : label_command(arena, &report->process));
    if (pid)
        buffer_format(text, text->size ? " (%s)" : "%s", describe_pid(arena, pid, inner_pid));

    if (by_launcher)
        add_clause(text, text_count((uint64_t)job_count_ranks(job), "rank").text);
    else if (rank->number.known && rank->size == 0)
        add_clause(text, arena_format(arena, "rank %" PRIu64, rank->number.value));
    else if (rank->number.known)
        add_clause(text, arena_format(arena, "rank %" PRIu64 " of %" PRId64, rank->number.value,
                                      rank->size));
    else if (job->members.count > 0)
        add_clause(text,
                   arena_format(arena, "one of %" PRId64 " processes", job_count_processes(job)));
    if (job->hosts > 1 && report->host)
        add_clause(text, arena_format(arena, "on %s", report->host));
}

static const char *describe_subject(struct arena *arena, const struct report *report)
{
    const struct process *process = &report->process;
    const struct thread *thread = report->diagnosis.subject;
    AUTO_BUFFER struct buffer text = {0};
    add_identity(&text, arena, report);
    if (thread && !thread->pid && !report_is_snapshot(report) && (thread->name || thread->id) &&
        (report->threads.count > 1 || (thread->id != process->pid && thread->name)))
        add_clause(&text, label_thread(arena, report, thread));
    add_clause(&text, report->signal.name);
    if (process->uptime_ms.known)
        add_clause(&text, arena_format(arena, "after %s",
                                       text_duration((int64_t)process->uptime_ms.value).text));
    if (report->kind == KIND_HANG && report->progress.observed_ms &&
        !process_makes_progress(report))
        add_clause(&text, arena_format(arena, "no progress in %s",
                                       text_duration(report->progress.observed_ms).text));
    if (report->source.path && !report_is_first_hand(report) && report->source.line)
        add_clause(&text, arena_format(arena, "at line %" PRId64 " of %s", report->source.line,
                                       report->source.path));
    return arena_slice(arena, buffer_slice(&text));
}

static const char *describe_verdict(struct arena *arena, const struct diagnosis *diagnosis)
{
    const struct frame *frame = diagnosis->caller ?: diagnosis->frame;
    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, diagnosis->title);
    if (frame && frame->function) {
        add_clause(&text, frame->line ? label_place(arena, frame) : NULL);
        if (frame->module && !frame_is_managed(frame))
            buffer_format(&text, " (%s)", path_basename(frame->module));
    }
    return arena_slice(arena, buffer_slice(&text));
}

static const char *describe_holder(struct arena *arena, const struct report *report,
                                   const struct lock *lock, const struct thread *waiter,
                                   const struct thread *holder)
{
    if (lock->owner_state == OWNER_EXITED)
        return "a thread that has exited";
    if (lock->owner_state == OWNER_LOST_IN_FORK)
        return "a thread that was lost in a fork";
    return holder == waiter ? "itself" : label_thread(arena, report, holder);
}

/* ", in debit at bank.py:12,", where the user's code is on the thread's stack; or "". */
static const char *describe_whereabouts(struct arena *arena, const struct thread *thread)
{
    const struct frame *own = thread_own_frame(thread);
    if (!own || !own->function)
        return "";
    const char *place = label_place(arena, own);
    return arena_format(arena, ", in %s%s%s,", label_function(arena, own), place ? " at " : "",
                        place ?: "");
}

/* Whether the other thread has what is waited for, or is only the one that could bring it about. */
static bool is_held(const struct lock *lock)
{
    return lock_can_be_held(lock) || lock->class == WAIT_OTHER ||
           (lock_has_places(lock) && lock->class != WAIT_SEMAPHORE);
}

static const char *describe_link(struct arena *arena, const struct lock *lock,
                                 const struct wait_view *wait)
{
    if (lock_is_join(lock) || lock->class == WAIT_CHILD)
        return arena_format(arena, "waits for %s to end", wait->holder);
    if (lock->class == WAIT_TURN && !lock->id)
        return arena_format(arena, "can be resumed only by %s", wait->holder);
    switch (lock->class) {
    case WAIT_PIPE:
    case WAIT_SOCKET:
        return arena_format(arena, "is blocked on %s, whose other end is left to %s", wait->lock,
                            wait->holder);
    case WAIT_SEMAPHORE:
        return arena_format(arena, "waits for %s, to be released by %s", wait->lock, wait->holder);
    case WAIT_TURN:
    case WAIT_FUTURE:
        return arena_format(arena, "waits for %s, to be completed by %s", wait->lock, wait->holder);
    default:
        return arena_format(arena, "waits for %s, held by %s", wait->lock, wait->holder);
    }
}

static void add_cycle(struct view *view, const struct report *report, bool full)
{
    struct arena *arena = &view->arena;
    const typeof(report->diagnosis.cycle) *cycle = &report->diagnosis.cycle;
    for (size_t i = 0; i < cycle->count && (full || i < MOST_LINKS); i++) {
        const struct cycle_link *link = &cycle->items[i];
        const struct thread *waiter = &report->threads.items[link->thread_index];
        const struct thread *holder =
            &report->threads.items[cycle->items[(i + 1) % cycle->count].thread_index];
        const char *held_by = describe_holder(arena, report, &link->lock, waiter, holder);
        struct wait_view wait = {label_thread(arena, report, waiter),
                                 label_cycle_lock(arena, &report->diagnosis, i), held_by,
                                 lock_owner_is_gone(&link->lock),
                                 is_held(&link->lock) ? "held by" : "depends on"};
        vector_append(arena, &view->waits, wait);
        const char *who =
            arena_format(arena, "%s%s", wait.waiter, describe_whereabouts(arena, waiter));
        vector_append(arena, &view->cycle,
                      arena_format(arena, "%s %s", who, describe_link(arena, &link->lock, &wait)));
    }
}

static struct view build(const struct report *report, bool full, bool unfolds)
{
    bool whole = full || unfolds;
    const struct diagnosis *diagnosis = &report->diagnosis;
    struct view view = {
        .unfolds = unfolds, .badge = badge_for(report), .next_steps = diagnosis->next_steps};
    view.subject = describe_subject(&view.arena, report);
    view.verdict = describe_verdict(&view.arena, diagnosis);
    if (diagnosis->cause != CAUSE_UNKNOWN)
        view.confidence = confidence_name(diagnosis->confidence);
    if (diagnosis->summary)
        vector_append(&view.arena, &view.reasons, diagnosis->summary);
    vector_for_each (sentence, &diagnosis->evidence)
        vector_append(&view.arena, &view.reasons, *sentence);
    if (!whole)
        view.next_steps.count = MIN(view.next_steps.count, MOST_STEPS);

    add_cycle(&view, report, whole);
    view_add_job(&view, report, whole);
    view_add_stacks(&view, report, full);
    view_add_facts(&view, report, whole);
    view_add_files(&view, report, whole);
    return view;
}

struct view view_build(const struct report *report, bool full)
{
    return build(report, full, false);
}

struct view view_build_unfolding(const struct report *report, bool full)
{
    return build(report, full, true);
}

void view_add_fact(struct view *view, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *value = arena_vformat(&view->arena, format, arguments);
    va_end(arguments);
    *vector_push(&view->arena, &view->facts) = (struct pair){name, value};
}

void view_free(struct view *view)
{
    arena_free(&view->arena);
}
