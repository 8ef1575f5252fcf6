#include "pipeline/run_memory_reports.h"

#include "base/clock.h"
#include "base/debug.h"
#include "names/command.h"
#include "names/roles.h"
#include "pipeline/gathering.h"
#include "pipeline/inspect.h"
#include "report/redact/redact.h"

static struct growth *growth_of(struct report *report)
{
    return &report->surroundings.memory.growth;
}

/* Java waits through native methods. Straight from its bytecode, it waits only for a monitor, or
 * for the collector. */
static bool awaits_collector(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (frame->language == LANGUAGE_JAVA)
            return !frame->native_method && !lock_can_be_held(&thread->waits_for);
    return false;
}

/* One that has woken and not yet had a CPU counts as running, and is still in its wait. */
static bool is_at_work(const struct thread *thread)
{
    const struct frame *own = thread_user_frame(thread);
    if (thread->task || !own)
        return false;
    if (awaits_collector(thread))
        return true;
    for (const struct frame *frame = thread->frames.items; frame < own; frame++)
        if (frame_is_waiting(frame))
            return false;
    return thread->activity == ACTIVITY_RUNNING;
}

static struct thread *find_busiest_allocator(const struct report *report)
{
    struct thread *busiest = NULL;
    uint64_t most = 0;
    vector_for_each (thread, &report->threads) {
        struct proc_stat stat;
        if (!is_at_work(thread) || !proc_read_stat((pid_t)thread->id, &stat) ||
            stat.page_faults < most)
            continue;
        most = stat.page_faults;
        busiest = thread;
    }
    return busiest;
}

/* A collector's thread may be the one to ask, for memory that another fills. */
static void mark_allocator(struct report *report, pid_t caught)
{
    report_classify(report);
    struct thread *thread = caught ? report_find_thread(report, caught) : NULL;
    bool is_read = thread && thread_user_frame(thread);
    if (!is_read)
        thread = find_busiest_allocator(report);
    if (!thread)
        return;
    vector_for_each (other, &report->threads)
        other->failing = other == thread;
    growth_of(report)->allocating = is_read ? BASIS_READ : BASIS_INFERRED;
}

static void name_grower(struct report *report, const struct process *grower)
{
    if (growth_of(report)->pid == grower->pid)
        growth_of(report)->command = label_command(&report->arena, grower);
}

static void make_warning(const struct memory_watch *watch, struct report *report)
{
    report->kind = KIND_OUT_OF_MEMORY;
    report->warning = true;
    struct memory *memory = &report->surroundings.memory;
    cgroup_read_memory(watch->gauge.binding, memory);
    memory->growth = watch->forecast.growth;
}

/* The snapshot may not fit in the room that is left, or others may fill that first. */
static void warn_without_stacks(const struct memory_watch *watch, pid_t pid)
{
    AUTO_REPORT struct report *report = report_new(KIND_OUT_OF_MEMORY, "live");
    inspect_identity(pid, report);
    make_warning(watch, report);
    report_add_note(report, "This report has no stacks: %s.",
                    growth_of(report)->pid ? "there was no room or no time to take them"
                                           : "no process that inquest watches grew");
    warning_post(watch->warning, report);
}

static bool says_less_than_last(const struct memory_watch *watch, struct report *report)
{
    if (!watch->forecast.renewed || growth_of(report)->allocating)
        return false;
    AUTO_REPORT struct report *last = gathering_peek(watch->snapshot);
    return last && last->process.pid == report->process.pid && growth_of(last)->allocating;
}

enum outcome memory_examine_growth(const struct memory_watch *watch, const struct trigger *trigger,
                                   const struct holder *holder)
{
    if (!watch->forecast.lapses_at) /* while the process was being followed */
        return OUTCOME_NOTHING;
    bool at_risk = watch->gauge.holds_inquest;
    if (at_risk && !warning_stands(watch->warning))
        warn_without_stacks(watch, trigger->pid);
    if (!watch->forecast.growth.pid)
        return OUTCOME_NOTHING;

    /* inquest must never be what brings the OOM killer. */
    if (at_risk)
        worker_limit_memory(MAX(gauge_read(&watch->gauge).room / 3 * 2, 1));
    AUTO_MODULE_SET struct module_set *modules = module_set_new_offline(&watch->settings->symbols);
    struct trigger at_once = *trigger;
    at_once.detail.observe_ms = 0;
    AUTO_REPORT struct report *report = report_new(KIND_DUMP, "live");
    struct error error;
    if (inspect(&at_once, holder, modules, report, &error) != INSPECTION_DONE)
        return OUTCOME_FAILED;

    make_warning(watch, report);
    mark_allocator(report, trigger->allocator);
    if (says_less_than_last(watch, report))
        return OUTCOME_NOTHING;
    gathering_replace(watch->snapshot, report);
    if (at_risk)
        warning_post(watch->warning, report);
    return OUTCOME_REPORTED;
}

/* The last snapshot, if it is of the process that grew. */
static struct report *load_snapshot(const struct memory_watch *watch, const struct report *kill)
{
    AUTO_REPORT struct report *snapshot = gathering_peek(watch->snapshot);
    bool fits = snapshot && snapshot->process.pid == kill->surroundings.memory.growth.pid;
    return fits ? TAKE(snapshot) : NULL;
}

/* A worker in the group gets memory only once the kernel has emptied the victim. */
bool memory_snapshot_suffices(const struct memory_watch *watch, const struct report *kill)
{
    AUTO_REPORT struct report *snapshot = load_snapshot(watch, kill);
    return snapshot && watch->gauge.holds_inquest;
}

/* What was allocating before a pause says nothing of what did after it. */
static void forget_allocator(struct report *report)
{
    growth_of(report)->allocating = BASIS_UNKNOWN;
    vector_for_each (thread, &report->threads)
        thread->failing = false;
}

static void turn_into_kill(struct report *snapshot, struct report *kill, int64_t epoch_ms)
{
    enum basis allocating = growth_of(snapshot)->allocating;
    snapshot->surroundings.memory = kill->surroundings.memory;
    growth_of(snapshot)->allocating = allocating;
    int64_t taken_at, age_ms = 0;
    if (snapshot->time && clock_parse(snapshot->time, &taken_at))
        age_ms = MAX(epoch_ms - taken_at, 0);
    growth_of(snapshot)->stacks_age_ms = KNOWN((uint64_t)age_ms);

    if (snapshot->process.pid == kill->process.pid) {
        snapshot->process.exit_status = kill->process.exit_status;
        snapshot->process.uptime_ms.value += (uint64_t)age_ms;
    } else {
        name_grower(snapshot, &snapshot->process);
        vector_for_each (thread, &snapshot->threads)
            thread->pid = snapshot->process.pid;
        snapshot->process = kill->process;
    }
    snapshot->kind = kill->kind;
    snapshot->warning = false;
    snapshot->source = kill->source;
    snapshot->time = kill->time;
    snapshot->signal = kill->signal;
    arena_adopt(&snapshot->arena, &kill->arena);
}

/*
 * The victim's own stack is of the very moment, but that may have been a fault on its code, which
 * the kernel takes from it near the end. A request that was caught late says more.
 */
static struct report *load_better_snapshot(const struct memory_watch *watch, struct report *kill)
{
    AUTO_REPORT struct report *snapshot = load_snapshot(watch, kill);
    bool caught_late = snapshot && growth_of(snapshot)->allocating == BASIS_READ &&
                       watch->forecast.renewed && watch->forecast.came_true;
    return caught_late || !growth_of(kill)->allocating ? TAKE(snapshot) : NULL;
}

struct report *memory_complete_kill(const struct memory_watch *watch, struct report *kill)
{
    AUTO_REPORT struct report *report = kill;
    pid_t grower = (pid_t)growth_of(report)->pid;
    if (grower == report->process.pid)
        mark_allocator(report, 0);
    struct report *snapshot = load_better_snapshot(watch, report);
    if (snapshot) {
        debug("memory", "the stacks are those of the snapshot of process %d", grower);
        report_mask_secrets(snapshot);
        bool foreseen = watch->forecast.came_true;
        turn_into_kill(snapshot, report, foreseen ? watch->fullest.epoch_ms : clock_epoch_ms());
        if (!foreseen)
            forget_allocator(snapshot);
        return snapshot;
    }

    if (grower && grower != report->process.pid) {
        AUTO_REPORT struct report *other = report_new(KIND_DUMP, "live");
        inspect_identity(grower, other);
        report_mask_secrets(other);
        name_grower(report, &other->process);
        arena_adopt(&report->arena, &other->arena);
    }
    if (report->threads.count > 0 && !growth_of(report)->allocating)
        report_add_note(report, "The kernel takes back the memory of a process that it has killed "
                                "for lack of it, so stacks may be cut short.");
    return TAKE(report);
}
