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

struct inspection {
    const struct trigger *trigger;
    struct report *report;
    struct target *target;
    struct capture *capture;
    bool crashed, suspended;
    unstopped_threads unstopped;
};

static void take_crash(const held_threads *threads, void *context)
{
    struct inspection *inspection = context;
    const struct trigger *trigger = inspection->trigger;
    observe_load_threads(inspection->target, threads);
    struct death death = {
        .signals = trigger->signals.items,
        .signal_count = trigger->signals.count,
        .signal = WIFSIGNALED(trigger->status) ? WTERMSIG(trigger->status) : 0,
        .unwinding = trigger->kind == TRIGGER_UNWINDING,
    };
    inspection->crashed = capture_crash(inspection->capture, &death);
}

static void take_snapshot(const held_threads *threads, void *context)
{
    struct inspection *inspection = context;
    unstopped_begin(&inspection->unstopped, threads);
    observe_load_threads(inspection->target, threads);
    capture_snapshot(inspection->capture);
    unstopped_end(&inspection->unstopped);

    inspection->suspended = threads->count > 0 && threads->items[0].suspended;
}

static enum inspection_result inspect_dying(struct inspection *inspection,
                                            const struct holder *holder, struct error *error)
{
    if (!hold_while(holder, &(struct stop_request){0}, take_crash, inspection, error))
        return INSPECTION_FAILED;
    if (!inspection->crashed)
        return INSPECTION_NO_CRASH;
    capture_finish(inspection->capture);
    javacore_add_frames(inspection->report, inspection->target->proc_id);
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
static void record_casualties(const struct trigger *trigger, struct report *report)
{
    if (!trigger->casualties)
        return;
    report->process.dead_children.count = 0;
    vector_for_each (casualty, trigger->casualties)
        if (casualty->parent == trigger->pid)
            *vector_push(&report->arena, &report->process.dead_children) = (struct child_death){
                .pid = casualty->pid,
                .name = report_text(report, slice_of(casualty->name)),
                .signal = signal_name(casualty->signal),
                .ago_ms = KNOWN((uint64_t)(clock_monotonic_ms() - casualty->at)),
            };
}

static void take_snapshot_without_stop(struct inspection *inspection)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_VECTOR held_threads threads = {0};
    number_list ids = proc_list(&scratch, "/proc/%d/task", inspection->trigger->pid);
    vector_for_each (id, &ids)
        vector_push(NULL, &threads)->id = *id;
    take_snapshot(&threads, inspection);
}

/* A cycle needs no second look, and a process that a signal has stopped would show nothing in it.
 */
static bool needs_watching(const struct inspection *inspection)
{
    struct report *report = inspection->report;
    if (inspection->suspended || inspection->trigger->detail.observe_ms == 0)
        return false;
    report_classify(report);
    diagnose(report);
    bool deadlocked = report->diagnosis.cycle.count > 0;
    report_forget_diagnosis(report);
    return !deadlocked;
}

static enum inspection_result inspect_running(struct inspection *inspection,
                                              const struct holder *holder, struct error *error)
{
    static const char *const triggers[] = {[TRIGGER_TIMEOUT] = "timeout",
                                           [TRIGGER_WATCH] = "watch",
                                           [TRIGGER_GROWTH] = "memory",
                                           [TRIGGER_REQUEST] = "attach"};
    const struct trigger *trigger = inspection->trigger;
    bool stops = !trigger->detail.without_stop;
    struct stop_request all = {.gently = trigger->kind == TRIGGER_WATCH ||
                                         trigger->kind == TRIGGER_GROWTH};
    if (!stops)
        take_snapshot_without_stop(inspection);
    else if (!hold_while(holder, &all, take_snapshot, inspection, error))
        return INSPECTION_FAILED;
    capture_finish(inspection->capture);

    struct report *report = inspection->report;
    report->source.trigger = triggers[trigger->kind];
    report->source.suspected = trigger->kind == TRIGGER_TIMEOUT;
    record_casualties(trigger, report);
    unstopped_record(&inspection->unstopped, report);
    if (inspection->suspended)
        record_suspension(report);
    if (needs_watching(inspection))
        observe(inspection->capture, inspection->target, stops && !all.gently ? holder : NULL,
                trigger->detail.observe_ms);
    return INSPECTION_DONE;
}

/* A worker ends after one report, so what the inspection holds is left for its exit to free. */
enum inspection_result inspect(const struct trigger *trigger, const struct holder *holder,
                               struct module_set *modules, struct report *report,
                               struct error *error)
{
    stage_enter("target");
    pid_t thread = proc_live_thread(trigger->pid) ?: trigger->pid;
    AUTO_IDENTITY bool borrowed = identity_borrow(thread);
    struct inspection inspection = {.trigger = trigger, .report = report};
    inspection.target =
        live_open(modules, trigger->pid, thread, holder->memory, holder->maps, error);
    if (!inspection.target) {
        if (holder->supervisor < 0 && (blocker_denies_reading(thread) || !proc_is_alive(thread)))
            blocker_explain(trigger->pid, error);
        return INSPECTION_FAILED;
    }

    struct capture_options options = {.no_locals = trigger->detail.no_locals,
                                      .full = trigger->detail.full};
    inspection.capture = capture_prepare(inspection.target, report, &options);
    return trigger_is_death(trigger) || trigger->kind == TRIGGER_UNWINDING
               ? inspect_dying(&inspection, holder, error)
               : inspect_running(&inspection, holder, error);
}

void inspect_identity(pid_t pid, struct report *report)
{
    report->time = clock_format(&report->arena, clock_epoch_ms());
    report->process.pid = pid;
    report->process.os = "linux";
    report->process.arch = cpu_native()->name;
    struct proc_stat stat;
    if (proc_read_stat(pid, &stat))
        report->process.name = report_text(report, slice_of(stat.name));
}
