#include "pipeline/run_reports.h"

#include "base/debug.h"
#include "base/file.h"
#include "base/memory.h"
#include "names/dialect.h"
#include "pipeline/gathering.h"
#include "pipeline/inspect.h"
#include "pipeline/run_memory_reports.h"
#include "pipeline/run_panic.h"
#include "report/json.h"
#include "supervise/request.h"

#include <sys/wait.h>

bool run_reports_open(struct run_reports *run, const struct settings *settings, int usual_stream,
                      struct error *error)
{
    run->oom_baseline = oom_baseline_take();
    run->at_timeout = gathering_open();
    run->watch = watch_open();
    if (!publish_open_supervising(&run->publisher, settings, usual_stream, error))
        return false;
    run->memory = memory_watch_open(&run->publisher);
    return true;
}

static struct growth_order look_at_memory(void *context, pid_t pid, const struct map *processes,
                                          int64_t held_ms)
{
    return memory_watch_look(&((struct run_reports *)context)->memory, pid, processes, held_ms);
}

static void settle(void *context)
{
    memory_watch_lapse(&((struct run_reports *)context)->memory);
}

static int fatal_signal(const struct trigger *trigger)
{
    return WIFSIGNALED(trigger->status) ? WTERMSIG(trigger->status) : 0;
}

/* This is done before any worker starts, since the OOM killer may take that next. */
static bool find_oom_kill(struct run_reports *run, struct trigger *trigger)
{
    AUTO_REPORT struct report *report = report_new(KIND_CRASH, "live");
    surroundings_capture_oom(report, proc_live_thread(trigger->pid), &run->oom_baseline);
    if (report->surroundings.memory.oom_killed) {
        struct memory *memory = trigger->findings = heap_new(struct memory);
        *memory = report->surroundings.memory;
        memory->growth = memory_watch_note_kill(&run->memory, memory);
    }
    return trigger->findings;
}

static bool catches(pid_t thread, int signal)
{
    struct proc_status status;
    return proc_read_status(thread, &status) && (status.caught & signal_bit(signal));
}

static bool wants_exit(pid_t thread, int status)
{
    for (const struct dialect *const *dialect = dialect_table; status != 0 && *dialect; dialect++)
        array_for_each (crash_status, (*dialect)->crash_exit.statuses)
            if (*crash_status == status && catches(thread, (*dialect)->crash_exit.caught_signal))
                return true;
    return false;
}

static bool wants_death(void *context, struct trigger *trigger)
{
    switch (fatal_signal(trigger)) {
    case SIGTERM:
    case SIGINT:
    case SIGHUP:
    case SIGPIPE:
        return false;
    case SIGKILL: /* it names no sender, and parents kill their children routinely */
        return find_oom_kill(context, trigger) || trigger->is_command;
    default:
        return signal_is_fault(fatal_signal(trigger)) || trigger->is_command ||
               !trigger->killed_by_kin;
    }
}

static struct report *new_crash_report(const struct trigger *trigger)
{
    struct report *report = report_new(KIND_CRASH, "live");
    if (trigger->findings)
        report->surroundings.memory = *(const struct memory *)trigger->findings;
    if (trigger->kind == TRIGGER_DEATH)
        report->process.exit_status = KNOWN((uint64_t)status_as_in_shell(trigger->status));
    return report;
}

/* It takes the report. */
static enum outcome publish_death(struct run_reports *run, struct report *death)
{
    bool oom_killed = death->surroundings.memory.oom_killed;
    AUTO_REPORT struct report *report =
        oom_killed ? memory_complete_kill(&run->memory, death) : death;
    bool delivered = publish_report(&run->publisher, report);
    if (oom_killed)
        warning_withdraw(run->memory.warning);
    return delivered ? OUTCOME_REPORTED : OUTCOME_FAILED;
}

static void describe_signal(struct report *report, const struct trigger *trigger)
{
    int number = fatal_signal(trigger);
    report->signal.name = signal_name(number);
    vector_for_each (signal, &trigger->signals) {
        const siginfo_t *info = &signal->info;
        if (info->si_signo != number)
            continue;
        report->signal.code = signal_code_name(number, info->si_code);
        if (info->si_code <= SI_USER)
            report->signal.sender_pid = info->si_pid;
        else if (signal_is_fault(number))
            report->signal.address = KNOWN((uintptr_t)info->si_addr);
    }
}

/* Only what the supervisor knew: nothing here reads the process's memory. */
static void describe_briefly(struct report *report, const struct trigger *trigger, const char *why)
{
    inspect_identity(trigger->pid, report);
    struct slice line = buffer_slice(&trigger->command_line);
    for (struct slice word; slice_take_field(&line, '\0', &word);)
        vector_append(&report->arena, &report->process.command, arena_slice(&report->arena, word));
    describe_signal(report, trigger);
    report_add_note(report, "This report has no stacks: %s.", why);
}

/* Without names it cannot be told who called raise(), and a second report costs less than none. */
static bool has_raised_without_abort(const struct report *report)
{
    const struct thread *thread = report_failing_thread(report);
    for (size_t i = 1; thread && i < thread->frames.count; i++) {
        const struct frame *callee = &thread->frames.items[i - 1], *caller = callee + 1;
        if (!string_ends_with(callee->function, "raise") &&
            !string_equals(callee->function, "gsignal"))
            continue;
        if (caller->function)
            return !string_ends_with(caller->function, "abort");
        return !string_equals(caller->module, callee->module);
    }
    return false;
}

/*
 * A launcher such as timeout or npm passes on its child's fate by sending itself the same signal.
 * abort() looks alike, but never uses kill().
 */
static bool is_mere_echo(const struct trigger *trigger, const struct report *report)
{
    if (!trigger->echoes_child)
        return false;
    const siginfo_t *info = &trigger->signals.items[0].info;
    bool is_echo =
        info->si_signo != SIGABRT || info->si_code == SI_USER || has_raised_without_abort(report);
    debug("run", "process %d sent itself the signal that killed its child: %s", trigger->pid,
          is_echo ? "it only passes that on" : "it may have called abort(), so it is reported");
    return is_echo;
}

static enum outcome examine_death(struct run_reports *run, const struct trigger *trigger,
                                  const struct holder *holder)
{
    AUTO_REPORT struct report *report = new_crash_report(trigger);
    if (trigger->findings && memory_snapshot_suffices(&run->memory, report)) {
        describe_briefly(report, trigger, "the kernel had taken back its memory");
        return publish_death(run, TAKE(report));
    }

    AUTO_MODULE_SET struct module_set *modules = module_set_new(&run->publisher.settings->symbols);
    struct report *panic = panic_take_fatal(trigger, holder, modules);
    if (panic)
        return publish_death(run, panic);
    struct error error;
    enum inspection_result result =
        trigger->unseen ? INSPECTION_FAILED : inspect(trigger, holder, modules, report, &error);
    if (result == INSPECTION_NO_CRASH || (result == INSPECTION_FAILED && !fatal_signal(trigger)) ||
        is_mere_echo(trigger, report))
        return OUTCOME_NOTHING;
    if (result == INSPECTION_FAILED)
        describe_briefly(report, trigger, trigger->unseen ?: error.message);
    panic_recall_place(trigger, report);
    return publish_death(run, TAKE(report));
}

/* The process is held, and may well be healthy: it is not to wait for a server. */
static enum outcome examine_unwinding(const struct publisher *publisher,
                                      const struct trigger *trigger, const struct holder *holder)
{
    AUTO_MODULE_SET struct module_set *modules =
        module_set_new_offline(&publisher->settings->symbols);
    return panic_keep(trigger, holder, modules);
}

static enum outcome examine_at_timeout(struct run_reports *run, const struct trigger *trigger,
                                       const struct holder *holder)
{
    AUTO_REPORT struct report *report = report_new(KIND_DUMP, "live");
    AUTO_MODULE_SET struct module_set *modules = module_set_new(&run->publisher.settings->symbols);
    struct error error;
    if (inspect(trigger, holder, modules, report, &error) != INSPECTION_DONE) {
        if (proc_live_thread(trigger->pid))
            complain("process %d could not be examined: %s", trigger->pid, error.message);
        return OUTCOME_FAILED;
    }
    gathering_add(run->at_timeout, &run->publisher, report);
    return OUTCOME_REPORTED;
}

static enum outcome answer_request(const struct publisher *publisher, const struct trigger *trigger,
                                   const struct holder *holder)
{
    AUTO_MODULE_SET struct module_set *modules = module_set_new(&publisher->settings->symbols);
    AUTO_REPORT struct report *report = report_new(KIND_DUMP, "live");
    struct error error;
    if (inspect(trigger, holder, modules, report, &error) != INSPECTION_DONE) {
        request_refuse(trigger->client, error.message);
        return OUTCOME_FAILED;
    }
    AUTO_BUFFER struct buffer json = {0};
    report_write_json(&json, report);
    return file_write_all(trigger->client, buffer_slice(&json)) ? OUTCOME_REPORTED : OUTCOME_FAILED;
}

static enum outcome examine(void *context, const struct trigger *trigger,
                            const struct holder *holder)
{
    struct run_reports *run = context;
    switch (trigger->kind) {
    case TRIGGER_REQUEST:
        return answer_request(&run->publisher, trigger, holder);
    case TRIGGER_TIMEOUT:
        return examine_at_timeout(run, trigger, holder);
    case TRIGGER_WATCH:
        return watch_examine(&run->watch, &run->publisher, trigger, holder);
    case TRIGGER_GROWTH:
        return memory_examine_growth(&run->memory, trigger, holder);
    case TRIGGER_UNWINDING:
        return examine_unwinding(&run->publisher, trigger, holder);
    default:
        return examine_death(run, trigger, holder);
    }
}

static enum outcome conclude(void *context, enum trigger_kind kind)
{
    struct run_reports *run = context;
    if (kind == TRIGGER_WATCH)
        return watch_conclude(&run->watch, &run->publisher);
    AUTO(report_list_free) report_list reports = gathering_take(run->at_timeout);
    return gathering_publish(&run->publisher, &reports) ? OUTCOME_REPORTED : OUTCOME_FAILED;
}

static enum outcome summarize(void *context, const struct trigger *trigger, const char *failure)
{
    struct report *report = new_crash_report(trigger);
    describe_briefly(report, trigger, failure);
    return publish_death(context, report);
}

struct supervision run_reports_supervision(struct run_reports *run)
{
    const struct settings *settings = run->publisher.settings;
    return (struct supervision){
        .deadline_ms = settings->deadline_ms,
        .delivery_ms = settings->receivers.patience_ms,
        .detail = {settings->no_locals, settings->full, settings->observe_ms},
        .context = run,
        .wants_exit = wants_exit,
        .wants_death = wants_death,
        .look_at_memory = look_at_memory,
        .settle = settle,
        .examine = examine,
        .conclude = conclude,
        .summarize = summarize,
    };
}
