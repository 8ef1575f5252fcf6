#include "cli/inspect.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/stage.h"
#include "capture/capture.h"
#include "cli/publish.h"
#include "cli/symbol_options.h"
#include "report/json.h"
#include "supervise/identity.h"
#include "supervise/request.h"
#include "target/live.h"

#include <sys/wait.h>

/* Enough to tell a loop from progress, and short enough not to be felt. */
enum { SAMPLE_COUNT = 3, SAMPLE_INTERVAL_MS = 8 };

static bool no_locals;
static int64_t deadline_ms = 30 * SECOND_MS;

const struct option_group inspect_options = {
    .title = "Analysis",
    .from_environment = true,
    .options =
        (const struct command_option[]){
            {"no-locals", OPTION_FLAG, &no_locals, NULL,
             "Do not read the values of arguments and local variables."},
            {"deadline", OPTION_DURATION, &deadline_ms, "DURATION",
             "Give up on a report that takes longer than this. The default is 30s."},
            {0},
        },
};

struct detail inspect_detail(void)
{
    return (struct detail){.no_locals = no_locals, .full = publish_wants_everything()};
}

int64_t inspect_deadline_ms(void)
{
    return deadline_ms;
}

struct examination {
    const struct subject *subject;
    struct report *report;
    struct target *target;
    struct capture *capture;
    bool crashed;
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

static void explain_unstopped(const struct examination *examination, const held_threads *threads)
{
    vector_for_each (thread, threads) {
        struct proc_status status;
        if (thread->stopped || !proc_read_status(thread->id, &status))
            continue;
        if (status.state == 'D')
            report_add_note(
                examination->report,
                "Thread %d is in uninterruptible sleep, and was read without stopping it.",
                thread->id);
        else if (thread->spared)
            report_add_note(examination->report,
                            "Thread %d was read without stopping it, which would have disturbed "
                            "its system call.",
                            thread->id);
        else if (status.tracer)
            report_add_note(examination->report,
                            "Process %d traces this process, so its threads were read without "
                            "stopping them. A thread that was running has no stack.",
                            status.tracer);
    }
}

static void take_snapshot(const held_threads *threads, void *context)
{
    struct examination *examination = context;
    load_threads(examination->target, threads);
    capture_snapshot(examination->capture);
    explain_unstopped(examination, threads);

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

/* A periodic look disturbs as little as it can, and wants only deadlocks. */
static bool inspect_running(struct examination *examination, const struct holder *holder,
                            struct error *error)
{
    bool watching = examination->subject->occasion == OCCASION_WATCH;
    if (!hold_while(holder, &(struct stop_request){.gently = watching}, take_snapshot, examination,
                    error))
        return false;
    for (int i = 0; i < SAMPLE_COUNT && examination->busy.count > 0 && !watching; i++) {
        clock_sleep_ms(SAMPLE_INTERVAL_MS);
        hold_while(holder, &examination->busy, take_sample, examination, NULL);
    }
    return true;
}

static const char *trigger_name(enum occasion occasion)
{
    static const char *const names[] = {
        [OCCASION_TIMEOUT] = "timeout", [OCCASION_WATCH] = "watch", [OCCASION_REQUEST] = "attach"};
    return names[occasion];
}

struct module_set *inspect_new_modules(void)
{
    return module_set_new(symbol_options_search());
}

/* A worker ends after one report, so the target and the capture are left for its exit to free. */
enum inspection_result inspect(const struct subject *subject, const struct holder *holder,
                               struct module_set *modules, struct report *report,
                               struct error *error)
{
    stage_enter("target");
    pid_t thread = proc_live_thread(subject->pid) ?: subject->pid;
    AUTO_IDENTITY bool borrowed = identity_borrow(thread);
    struct examination examination = {.subject = subject, .report = report};
    examination.target =
        live_open(modules, subject->pid, thread, subject->memory, subject->maps, error);
    if (!examination.target)
        return INSPECTION_FAILED;

    struct detail detail =
        subject->occasion == OCCASION_REQUEST ? subject->detail : inspect_detail();
    struct capture_options options = {.no_locals = detail.no_locals, .full = detail.full};
    examination.capture = capture_prepare(examination.target, report, &options);
    report->source.trigger = trigger_name(subject->occasion);

    if (subject_is_dying(subject)) {
        if (!hold_while(holder, &(struct stop_request){0}, take_crash, &examination, error))
            return INSPECTION_FAILED;
        if (!examination.crashed)
            return INSPECTION_NO_CRASH;
    } else if (!inspect_running(&examination, holder, error)) {
        return INSPECTION_FAILED;
    }
    capture_finish(examination.capture);
    return INSPECTION_DONE;
}

bool inspect_answer(const struct subject *subject, const struct holder *holder)
{
    AUTO_MODULE_SET struct module_set *modules = inspect_new_modules();
    AUTO_REPORT struct report *report = report_new(KIND_DUMP, "live");
    struct error error;
    if (inspect(subject, holder, modules, report, &error) != INSPECTION_DONE) {
        request_refuse(subject->client, error.message);
        return false;
    }
    AUTO_BUFFER struct buffer json = {0};
    report_write_json(&json, report);
    return file_write_all(subject->client, buffer_slice(&json));
}
