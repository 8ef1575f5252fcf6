/*
 * inquest attach
 *
 * A worker makes each report, so that nothing in the process's memory or files can hang the
 * command. The deadline ends with the analysis: writing may take as long as the user's pager does.
 */
#include "cli/commands.h"
#include "cli/settings.h"
#include "pipeline/inspect.h"
#include "pipeline/publish.h"
#include "report/json.h"
#include "supervise/ptrace/blocker.h"
#include "supervise/request.h"
#include "supervise/run/relay.h"
#include "supervise/worker.h"

static bool with_children;

static const struct option_group process_options = {
    .title = "Processes",
    .options =
        (const struct command_option[]){
            {"children", OPTION_FLAG, &with_children, NULL,
             "Report on all of its descendants too, one report each."},
            {0},
        },
};

struct attachment {
    struct publisher *publisher;
    pid_t pid;
    bool may_be_gone; /* a descendant may well have ended since it was listed */
};

static struct detail wanted_detail(void)
{
    return (struct detail){settings.no_locals, settings.full};
}

/* Returns whether the failure does not matter. */
static bool excuse(const struct attachment *attachment, const struct error *error)
{
    if (attachment->may_be_gone && !proc_live_thread(attachment->pid))
        return true;
    complain("cannot attach to process %d: %s", attachment->pid, error->message);
    return false;
}

static struct report *read_answer(int supervisor, struct error *error)
{
    AUTO_BUFFER struct buffer answer = {0};
    return request_read_answer(supervisor, &answer, error)
               ? report_read_json(buffer_slice(&answer), error)
               : NULL;
}

static struct report *take_snapshot(pid_t pid, struct module_set *modules, struct error *error)
{
    struct subject subject = subject_of(OCCASION_REQUEST, pid);
    subject.detail = wanted_detail();
    struct holder holder = holder_alone(pid);
    AUTO_REPORT struct report *report = report_new(KIND_DUMP, "live");
    return inspect(&subject, &holder, modules, report, error) == INSPECTION_DONE ? TAKE(report)
                                                                                 : NULL;
}

static struct report *make_report(pid_t pid, struct module_set *modules, struct error *error)
{
    struct proc_status status;
    pid_t thread = proc_live_thread(pid);
    if (!proc_read_status(thread, &status)) {
        error_set(error, "it has exited, or is a kernel thread");
        return NULL;
    }
    AUTO_CLOSE int supervisor = request_send(status.tracer, pid, wanted_detail());
    struct report *answer = supervisor >= 0 ? read_answer(supervisor, error) : NULL;
    if (answer)
        return answer;

    /* Even after a refusal: in a user namespace, the host's root looks like a stranger. */
    if (!blocker_denies_reading(thread))
        return take_snapshot(pid, modules, error);
    if (supervisor < 0)
        blocker_explain(thread, error);
    return NULL;
}

static enum outcome work(int channel, void *context)
{
    const struct attachment *attachment = context;
    AUTO_MODULE_SET struct module_set *modules = module_set_new(&settings.symbols);
    struct error error;
    AUTO_REPORT struct report *report = make_report(attachment->pid, modules, &error);
    worker_lift_deadline(channel);
    if (!report)
        return excuse(attachment, &error) ? OUTCOME_NOTHING : OUTCOME_FAILED;
    return publish_report(attachment->publisher, report) ? OUTCOME_REPORTED : OUTCOME_FAILED;
}

static bool attach_to(struct attachment attachment)
{
    struct worker worker;
    struct error error;
    enum outcome outcome;
    if (worker_start(&worker, settings.deadline_ms, work, &attachment, &error) &&
        worker_await(&worker, &outcome, &error))
        return outcome != OUTCOME_FAILED;
    return excuse(&attachment, &error);
}

static int attach_main(int count, char **operands)
{
    struct slice text = slice_of(count == 1 ? operands[0] : NULL);
    uint64_t id;
    if (!slice_take_decimal(&text, &id) || text.size > 0 || id > INT32_MAX)
        return command_usage_error(&attach_command, "attach takes one process id");

    struct proc_status process;
    struct error error;
    if (!proc_ensure_mounted()) {
        complain(PROC_MISSING);
        return EXIT_TROUBLE;
    }
    if (!proc_read_status((pid_t)id, &process)) {
        complain("there is no process %d", (pid_t)id);
        return EXIT_TROUBLE;
    }
    struct publisher publisher;
    if (!settings_check(&error) || !publish_open(&publisher, &settings, STDOUT_FILENO, &error)) {
        complain("%s", error.message);
        return EXIT_TROUBLE;
    }

    signal(SIGCHLD, SIG_DFL);
    /* Whoever started `inquest run` may have the pid of a relay, and means its command. */
    pid_t root = relay_find_command(process.process) ?: process.process;
    AUTO_VECTOR pid_list family = {0};
    if (with_children)
        proc_list_family(root, 0, &family);
    else
        vector_append(NULL, &family, root);

    bool succeeded = true;
    vector_for_each (pid, &family)
        if (*pid == root || *pid != getpid())
            succeeded &=
                attach_to((struct attachment){&publisher, *pid, .may_be_gone = *pid != root});
    return succeeded ? 0 : EXIT_TROUBLE;
}

const struct command attach_command = {
    .name = "attach",
    .summary = "Say what a running process is doing, or why it hangs.",
    .operands = "PID",
    .description =
        "Stops the process for a moment, takes the stack of every thread and task across its "
        "languages, and lets it go exactly as it was. The report says who waits for whom, and "
        "names a deadlock, a busy loop, or the pipe, socket, file or child that blocks it.\n"
        "On a process under `inquest run` it asks that supervisor. Under a debugger it reads the "
        "blocked threads without stopping them.",
    .exit_status = "0, or 2 on an error.",
    .groups = (const struct option_group *const[]){&process_options, &locals_options,
                                                   &deadline_options, &symbol_options,
                                                   PUBLISH_OPTIONS, &debug_options, NULL},
    .examples =
        (const struct example[]){
            {"inquest attach 4182", "Say why process 4182 is stuck."},
            {"inquest attach --children $(pgrep -o gunicorn)", "Look at a server and its workers."},
            {"inquest attach --format markdown 4182 > hang.md", "Write it up for a bug report."},
            {0},
        },
    .main = attach_main,
};
