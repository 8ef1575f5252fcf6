/*
 * inquest attach
 *
 * A worker makes each report, so that nothing in the process's memory or files can hang the
 * command. The deadline ends with the analysis: writing may take as long as the user's pager does.
 */
#include "cli/commands.h"
#include "cli/settings.h"
#include "pipeline/gathering.h"
#include "pipeline/inspect.h"
#include "pipeline/run_reports.h"
#include "report/json.h"
#include "supervise/ptrace/blocker.h"
#include "supervise/request.h"
#include "supervise/run/relay.h"
#include "supervise/worker.h"

static bool with_children, waits;

static const struct option_group process_options = {
    .title = "Processes",
    .options =
        (const struct command_option[]){
            {"children", OPTION_FLAG, &with_children, NULL,
             "Look at all descendants too, and judge them together."},
            {"wait", OPTION_FLAG, &waits, NULL,
             "Stay with the process, and report if it crashes or runs out of memory. Ctrl-C leaves "
             "it as it was."},
            {0},
        },
};

struct attachment {
    struct publisher *publisher;
    int gathering; /* -1 for a process that is alone */
    pid_t pid;
    bool may_be_gone; /* a descendant may well have ended since it was listed */
    struct worker worker;
};
typedef VECTOR(struct attachment) attachment_list;

static struct detail wanted_detail(void)
{
    return (struct detail){settings.no_locals, settings.full, settings.observe_ms};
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
    struct trigger trigger = trigger_of(TRIGGER_REQUEST, pid);
    trigger.detail = wanted_detail();
    struct holder holder = holder_alone(pid);
    AUTO_REPORT struct report *report = report_new(KIND_DUMP, "live");
    return inspect(&trigger, &holder, modules, report, error) == INSPECTION_DONE ? TAKE(report)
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
    return gathering_add(attachment->gathering, attachment->publisher, report) ? OUTCOME_REPORTED
                                                                               : OUTCOME_FAILED;
}

static bool start_worker(struct attachment *attachment)
{
    struct error error;
    return worker_start(&attachment->worker, settings.deadline_ms + settings.observe_ms, work,
                        attachment, &error) ||
           excuse(attachment, &error);
}

static bool await_worker(struct attachment *attachment)
{
    struct error error;
    enum outcome outcome;
    if (!attachment->worker.pid)
        return true;
    if (worker_await(&attachment->worker, &outcome, &error))
        return outcome != OUTCOME_FAILED;
    return excuse(attachment, &error);
}

static bool examine_all(const attachment_list *attachments)
{
    bool succeeded = true;
    for (size_t started = 0, ended = 0; ended < attachments->count;) {
        if (started < attachments->count && started - ended < GATHERING_WORKERS)
            succeeded &= start_worker(&attachments->items[started++]);
        else
            succeeded &= await_worker(&attachments->items[ended++]);
    }
    return succeeded;
}

static void add_attachment(attachment_list *attachments, pid_t pid, bool may_be_gone)
{
    vector_for_each (attachment, attachments)
        if (attachment->pid == pid)
            return;
    *vector_push(NULL, attachments) = (struct attachment){.pid = pid, .may_be_gone = may_be_gone};
}

static void add_process(attachment_list *attachments, pid_t root)
{
    add_attachment(attachments, root, false);
    AUTO_VECTOR pid_list family = {0};
    if (with_children)
        proc_list_family(root, 0, &family);
    vector_for_each (pid, &family)
        if (*pid != getpid())
            add_attachment(attachments, *pid, true);
}

static bool report_now(const pid_list *roots)
{
    AUTO_VECTOR attachment_list attachments = {0};
    vector_for_each (pid, roots)
        add_process(&attachments, *pid);
    struct publisher publisher;
    struct error error;
    if (!settings_check(&error) || !publish_open(&publisher, &settings, &error)) {
        complain("%s", error.message);
        return false;
    }

    signal(SIGCHLD, SIG_DFL);
    AUTO_CLOSE int gathering = attachments.count > 1 ? gathering_open() : -1;
    vector_for_each (attachment, &attachments) {
        attachment->publisher = &publisher;
        attachment->gathering = gathering;
    }
    bool examined = examine_all(&attachments);
    AUTO(report_list_free) report_list reports = gathering_take(gathering);
    return gathering_publish(&publisher, &reports) && examined;
}

static bool report_crashes(const pid_list *roots)
{
    static struct run_reports reports;
    struct error error;
    if (!settings_check(&error) || !run_reports_open(&reports, &settings, STDOUT_FILENO, &error)) {
        complain("%s", error.message);
        return false;
    }
    struct supervision supervision = run_reports_supervision(&reports);
    return supervisor_adopt(&supervision, roots, with_children);
}

/* Returns 0 if there is none. The id may be a thread's, or a relay's, which stands for its command.
 */
static pid_t find_process(pid_t id)
{
    struct proc_status status;
    if (proc_read_status(id, &status))
        return relay_find_command(status.process) ?: status.process;
    complain("there is no process %d", id);
    return 0;
}

static bool parse_pid(const char *operand, pid_t *pid)
{
    struct slice text = slice_of(operand);
    uint64_t id;
    if (!slice_take_decimal(&text, &id) || text.size > 0 || id > INT32_MAX)
        return false;
    *pid = (pid_t)id;
    return true;
}

static int attach_main(int count, char **operands)
{
    AUTO_VECTOR pid_list named = {0};
    bool are_pids = count > 0;
    for (int i = 0; i < count; i++)
        are_pids &= parse_pid(operands[i], vector_push(NULL, &named));
    if (!are_pids)
        return command_usage_error(&attach_command, "attach takes one process id, or several");
    if (!proc_ensure_mounted()) {
        complain(PROC_MISSING);
        return EXIT_TROUBLE;
    }

    AUTO_VECTOR pid_list roots = {0};
    vector_for_each (id, &named) {
        pid_t root = find_process(*id);
        if (root)
            vector_append(NULL, &roots, root);
    }
    bool succeeded = roots.count > 0 && (waits ? report_crashes(&roots) : report_now(&roots));
    return succeeded && roots.count == named.count ? 0 : EXIT_TROUBLE;
}

const struct command attach_command = {
    .name = "attach",
    .summary = "Say what a running process is doing, or why it hangs.",
    .operands = "PID...",
    .description =
        "Stops the process for a moment, takes the stack of every thread and task across its "
        "languages, and lets it go exactly as it was. Unless that shows a deadlock, it then "
        "watches "
        "for progress. The report says whether the process is busy, idle or stuck, and names the "
        "loop, lock, pipe, socket or child that holds it up. Several processes get one verdict, "
        "such as the rank that differs.\n"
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
            {"inquest attach --observe 10s 4182 4190", "Watch two processes for longer."},
            {"inquest attach --wait 4182", "Say why it crashes, if it does."},
            {"inquest attach --format markdown 4182 > hang.md", "Write it up for a bug report."},
            {0},
        },
    .main = attach_main,
};
