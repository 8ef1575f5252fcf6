#include "pipeline/inspect.h"

#include "base/clock.h"
#include "base/stage.h"
#include "capture/capture.h"
#include "diagnose/diagnose.h"
#include "names/roles.h"
#include "pipeline/inspect_unstopped.h"
#include "pipeline/javacore.h"
#include "pipeline/observe.h"
#include "report/verdict.h"
#include "supervise/identity.h"
#include "supervise/ptrace/blocker.h"
#include "target/live.h"

#include <sys/wait.h>

struct examination {
    const struct subject *subject;
    struct report *report;
    struct target *target;
    struct capture *capture;
    bool crashed, suspended;
    unstopped_threads unstopped;
};

static void take_crash(const held_threads *threads, void *context)
{
    struct examination *examination = context;
    const struct subject *subject = examination->subject;
    observe_load_threads(examination->target, threads);
    struct death death = {
        .signals = subject->signals.items,
        .signal_count = subject->signals.count,
        .signal = WIFSIGNALED(subject->status) ? WTERMSIG(subject->status) : 0,
    };
    examination->crashed = capture_crash(examination->capture, &death);
}

static void take_snapshot(const held_threads *threads, void *context)
{
    struct examination *examination = context;
    unstopped_begin(&examination->unstopped, threads);
    observe_load_threads(examination->target, threads);
    capture_snapshot(examination->capture);
    unstopped_end(&examination->unstopped);

    examination->suspended = threads->count > 0 && threads->items[0].suspended;
}

static enum inspection_result examine_dying(struct examination *examination,
                                            const struct holder *holder, struct error *error)
{
    if (!hold_while(holder, &(struct stop_request){0}, take_crash, examination, error))
        return INSPECTION_FAILED;
    if (!examination->crashed)
        return INSPECTION_NO_CRASH;
    capture_finish(examination->capture);
    javacore_add_frames(examination->report, examination->target->proc_id);
    return INSPECTION_DONE;
}

static void record_suspension(struct report *report)
{
    vector_for_each (thread, &report->threads) {
        if (!thread->task && !thread->pid) {
            thread->state = "stopped";
            thread->activity = ACTIVITY_STOPPED;
        }
    }
    report_add_note(report,
                    "A signal has stopped the process, as Ctrl-Z does. SIGCONT resumes it.");
}

/* A supervisor knows more than the zombies show: the children that were waited for, and when. */
static void record_casualties(const struct subject *subject, struct report *report)
{
    if (!subject->casualties)
        return;
    report->process.dead_children.count = 0;
    vector_for_each (casualty, subject->casualties)
        if (casualty->parent == subject->pid)
            *vector_push(&report->arena, &report->process.dead_children) = (struct child_death){
                .pid = casualty->pid,
                .name = report_text(report, slice_of(casualty->name)),
                .signal = signal_name(casualty->signal),
                .ago_ms = KNOWN((uint64_t)(clock_monotonic_ms() - casualty->at)),
            };
}

static void take_snapshot_without_stop(struct examination *examination)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_VECTOR held_threads threads = {0};
    number_list ids = proc_list(&scratch, "/proc/%d/task", examination->subject->pid);
    vector_for_each (id, &ids)
        vector_push(NULL, &threads)->id = *id;
    take_snapshot(&threads, examination);
}

/* A cycle needs no second look, and a process that a signal has stopped would show nothing in it.
 */
static bool needs_watching(const struct examination *examination)
{
    struct report *report = examination->report;
    report_classify(report);
    diagnose(report);
    bool deadlocked = report->diagnosis.cycle.count > 0;
    report_forget_diagnosis(report);
    return !deadlocked && !examination->suspended && examination->subject->detail.observe_ms > 0;
}

static enum inspection_result examine_running(struct examination *examination,
                                              const struct holder *holder, struct error *error)
{
    static const char *const triggers[] = {
        [OCCASION_TIMEOUT] = "timeout", [OCCASION_WATCH] = "watch", [OCCASION_REQUEST] = "attach"};
    const struct subject *subject = examination->subject;
    bool stops = !subject->detail.without_stop;
    struct stop_request all = {.gently = subject->occasion == OCCASION_WATCH};
    if (!stops)
        take_snapshot_without_stop(examination);
    else if (!hold_while(holder, &all, take_snapshot, examination, error))
        return INSPECTION_FAILED;
    capture_finish(examination->capture);

    struct report *report = examination->report;
    report->source.trigger = triggers[subject->occasion];
    report->source.suspected = subject->occasion == OCCASION_TIMEOUT;
    record_casualties(subject, report);
    unstopped_record(&examination->unstopped, report);
    if (examination->suspended)
        record_suspension(report);
    if (needs_watching(examination))
        observe(examination->capture, examination->target, stops && !all.gently ? holder : NULL,
                subject->detail.observe_ms);
    return INSPECTION_DONE;
}

/* A worker ends after one report, so what the examination holds is left for its exit to free. */
enum inspection_result inspect(const struct subject *subject, const struct holder *holder,
                               struct module_set *modules, struct report *report,
                               struct error *error)
{
    stage_enter("target");
    pid_t thread = proc_live_thread(subject->pid) ?: subject->pid;
    AUTO_IDENTITY bool borrowed = identity_borrow(thread);
    struct examination examination = {.subject = subject, .report = report};
    examination.target =
        live_open(modules, subject->pid, thread, holder->memory, holder->maps, error);
    if (!examination.target) {
        if (holder->supervisor < 0 && (blocker_denies_reading(thread) || !proc_is_alive(thread)))
            blocker_explain(subject->pid, error);
        return INSPECTION_FAILED;
    }

    struct capture_options options = {.no_locals = subject->detail.no_locals,
                                      .full = subject->detail.full};
    examination.capture = capture_prepare(examination.target, report, &options);
    return subject_is_dying(subject) ? examine_dying(&examination, holder, error)
                                     : examine_running(&examination, holder, error);
}
