#include "pipeline/inspect.h"

#include "base/clock.h"
#include "base/stage.h"
#include "capture/capture.h"
#include "pipeline/inspect_unstopped.h"
#include "supervise/identity.h"
#include "supervise/ptrace/blocker.h"
#include "target/live.h"

#include <sys/wait.h>

/* Enough to tell a loop from progress, and short enough not to be felt. */
enum { SAMPLE_COUNT = 3, SAMPLE_INTERVAL_MS = 8 };

struct examination {
    const struct subject *subject;
    struct report *report;
    struct target *target;
    struct capture *capture;
    bool crashed, suspended;
    unstopped_threads unstopped;
    struct stop_request busy; /* the threads that were running */
};

static void load_threads(struct target *target, const held_threads *threads)
{
    live_begin_snapshot(target);
    vector_for_each (thread, threads)
        live_add_thread(target, thread->id, thread->stopped ? &thread->registers : NULL);
}

static void take_crash(const held_threads *threads, void *context)
{
    struct examination *examination = context;
    const struct subject *subject = examination->subject;
    load_threads(examination->target, threads);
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
    load_threads(examination->target, threads);
    capture_snapshot(examination->capture);
    unstopped_end(&examination->unstopped);

    examination->suspended = threads->count > 0 && threads->items[0].suspended;
    if (examination->suspended)
        return;
    struct stop_request *busy = &examination->busy;
    vector_for_each (thread, &examination->target->threads)
        if (thread->running && thread->registers.known && busy->count < COUNT_OF(busy->chosen))
            busy->chosen[busy->count++] = thread->id;
}

static void take_sample(const held_threads *threads, void *context)
{
    struct examination *examination = context;
    load_threads(examination->target, threads);
    capture_sample(examination->capture);
}

static enum inspection_result examine_dying(struct examination *examination,
                                            const struct holder *holder, struct error *error)
{
    if (!hold_while(holder, &(struct stop_request){0}, take_crash, examination, error))
        return INSPECTION_FAILED;
    if (!examination->crashed)
        return INSPECTION_NO_CRASH;
    capture_finish(examination->capture);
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

/* A periodic look disturbs as little as it can, and wants only deadlocks. */
static enum inspection_result examine_running(struct examination *examination,
                                              const struct holder *holder, struct error *error)
{
    static const char *const triggers[] = {
        [OCCASION_TIMEOUT] = "timeout", [OCCASION_WATCH] = "watch", [OCCASION_REQUEST] = "attach"};
    enum occasion occasion = examination->subject->occasion;
    struct stop_request all = {.gently = occasion == OCCASION_WATCH};
    if (!hold_while(holder, &all, take_snapshot, examination, error))
        return INSPECTION_FAILED;
    for (int i = 0; i < SAMPLE_COUNT && examination->busy.count > 0 && !all.gently; i++) {
        clock_sleep_ms(SAMPLE_INTERVAL_MS);
        hold_while(holder, &examination->busy, take_sample, examination, NULL);
    }
    capture_finish(examination->capture);

    struct report *report = examination->report;
    report->source.trigger = triggers[occasion];
    report->source.suspected = occasion == OCCASION_TIMEOUT;
    unstopped_record(&examination->unstopped, report);
    if (examination->suspended)
        record_suspension(report);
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
