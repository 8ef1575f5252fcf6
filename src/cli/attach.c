/*
 * inquest attach
 *
 * A worker examines the process: ours, or one of its supervisor's if it is under `inquest run`.
 * Either way the answer comes back as JSON, so only the analysis is under the deadline, and not the
 * user's pager.
 */
#include "base/clock.h"
#include "cli/commands.h"
#include "cli/inspect.h"
#include "cli/publish.h"
#include "cli/symbol_options.h"
#include "report/json.h"
#include "supervise/blocker.h"
#include "supervise/request.h"
#include "supervise/worker.h"

#include <fcntl.h>
#include <sys/wait.h>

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

static enum outcome examine(int channel, void *context)
{
    struct subject subject = subject_of(OCCASION_REQUEST, *(const pid_t *)context);
    subject.client = channel;
    subject.detail = inspect_detail();
    struct holder holder = holder_alone(subject.pid);
    return inspect_answer(&subject, &holder) ? OUTCOME_REPORTED : OUTCOME_FAILED;
}

static bool ask_worker(pid_t pid, struct buffer *answer, struct error *error)
{
    struct worker worker;
    if (!worker_start(&worker, inspect_deadline_ms(), examine, &pid, error))
        return false;
    bool answered = request_read_answer(worker.channel, worker.deadline, answer, error);
    if (!answered && clock_ms_until(worker.deadline) == 0) {
        worker_abandon(&worker, error);
        return false;
    }
    int status = 0;
    waitpid(worker.pid, &status, 0);
    enum outcome outcome;
    return worker_finish(&worker, status, &outcome, error) && answered;
}

static bool may_read(pid_t thread)
{
    AUTO_CLOSE int memory = open(proc_path(thread, "mem").text, O_RDONLY | O_CLOEXEC);
    return memory >= 0 || (errno != EACCES && errno != EPERM);
}

static bool ask(pid_t pid, struct buffer *answer, struct error *error)
{
    struct proc_status status;
    pid_t thread = proc_live_thread(pid);
    if (!proc_read_status(thread, &status))
        return error_set(error, "it has exited, or is a kernel thread");

    AUTO_CLOSE int supervisor = request_send(status.tracer, pid, inspect_detail());
    if (supervisor < 0)
        return may_read(thread) ? ask_worker(pid, answer, error) : blocker_explain(thread, error);
    int64_t deadline = clock_monotonic_ms() + inspect_deadline_ms();
    if (request_read_answer(supervisor, deadline, answer, error))
        return true;

    /* A supervisor in a user namespace cannot tell the host's root from a stranger. */
    buffer_truncate(answer, 0);
    return clock_ms_until(deadline) > 0 && may_read(thread) && ask_worker(pid, answer, error);
}

/* A descendant may well have ended since it was listed. */
static bool attach_to(pid_t pid, bool may_be_gone)
{
    AUTO_BUFFER struct buffer answer = {0};
    struct error error;
    AUTO_REPORT struct report *report =
        ask(pid, &answer, &error) ? report_read_json(buffer_slice(&answer), &error) : NULL;
    if (report)
        return publish_report(report);
    if (may_be_gone && !proc_live_thread(pid))
        return true;
    complain("cannot attach to process %d: %s", pid, error.message);
    return false;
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
    if (!symbol_options_check(&error) || !publish_open(STDOUT_FILENO, &error)) {
        complain("%s", error.message);
        return EXIT_TROUBLE;
    }

    signal(SIGCHLD, SIG_DFL);
    /* Whoever started `inquest run` has the supervisor's pid, and means its command. */
    pid_t root = request_find_command(process.process) ?: process.process;
    AUTO_VECTOR pid_list family = {0};
    if (with_children)
        proc_list_family(root, 0, &family);
    else
        vector_append(NULL, &family, root);

    bool succeeded = true;
    vector_for_each (pid, &family)
        if (*pid == root || *pid != getpid())
            succeeded &= attach_to(*pid, *pid != root);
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
    .groups = (const struct option_group *const[]){&process_options, &inspect_options,
                                                   &symbol_options, PUBLISH_OPTIONS, NULL},
    .examples =
        (const struct example[]){
            {"inquest attach 4182", "Say why process 4182 is stuck."},
            {"inquest attach --children $(pgrep -o gunicorn)", "Look at a server and its workers."},
            {"inquest attach --format markdown 4182 > hang.md", "Write it up for a bug report."},
            {0},
        },
    .main = attach_main,
};
