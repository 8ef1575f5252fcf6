#include "pipeline/core_handler.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/stage.h"
#include "base/text.h"
#include "base/unicode.h"
#include "capture/core.h"
#include "pipeline/publish.h"
#include "report/json.h"
#include "supervise/census.h"
#include "supervise/confine.h"
#include "supervise/ptrace/blocker.h"
#include "supervise/trigger.h"
#include "supervise/worker.h"
#include "target/dumping.h"
#include "target/live.h"

#include <sys/mman.h>
#include <time.h>

/* It is in memory, and so has room when the disks are full. */
#define RUNTIME_FOLDER "/run/inquest"

enum { TURN_INTERVAL_MS = 20, ANSWER_LIMIT = 256 * MIB, RESCUE_LIMIT = 16 * MIB };

struct job {
    const struct core_handler *handler;
    int answer; /* a file in memory, for the report */
};

/* Loads now what a report may need and would otherwise be looked for under the process's root. */
static void load_dependencies(void)
{
    const struct cpu *cpu = cpu_native();
    const uint8_t code[INSTRUCTION_LIMIT] = {0};
    cpu->decode(code, sizeof code, &(struct registers){.cpu = cpu}, 0, &(struct instruction){0});
    unicode_load();
    tzset();
}

static struct capture_options capture_options_of(const struct settings *settings)
{
    return (struct capture_options){.no_locals = settings->no_locals, .full = settings->full};
}

static bool capture_dumping(const struct core_handler *handler, struct module_set *modules,
                            struct report *report, struct error *error)
{
    /* Yama, or a program that is setuid, would keep these two from the process's own user. */
    pid_t pid = handler->pid, thread = proc_live_thread(pid);
    AUTO_CLOSE int memory = file_open(AT_FDCWD, proc_path(thread, "mem").text, O_RDONLY);
    AUTO_CLOSE int maps = file_open(AT_FDCWD, proc_path(thread, "maps").text, O_RDONLY);
    if (memory < 0) {
        blocker_explain(thread, error);
        return false;
    }
    load_dependencies();
    if (!confine_like_process(thread, error))
        return false;

    struct target_signal fatal;
    AUTO_TARGET struct target *target = live_open(modules, pid, thread, memory, maps, error);
    if (!target || !dumping_read_threads(target, STDIN_FILENO, &fatal, error))
        return false;
    struct capture_options options = capture_options_of(handler->settings);
    AUTO_CAPTURE struct capture *capture = capture_prepare(target, report, &options);
    capture_crash(capture, &(struct death){&fatal, 1, fatal.info.si_signo});
    capture_finish(capture);
    report->process.exit_status = KNOWN((uint64_t)status_as_in_shell(fatal.info.si_signo));
    return proc_is_dumping_core(pid) || error_set(error, "it was gone before it had been read");
}

static bool capture_stored(const struct core_handler *handler, struct module_set *modules,
                           struct report *report, struct error *error)
{
    struct capture_options options = capture_options_of(handler->settings);
    if (!confine_to_user(handler->uid, handler->gid, error) ||
        !capture_core(STDIN_FILENO, NULL, modules, &options, report, error))
        return false;
    report->time = clock_format(&report->arena, clock_epoch_ms());
    if (report->process.pid != handler->pid) {
        report->process.inner_pid = report->process.pid;
        report->process.pid = handler->pid;
    }
    return true;
}

static void complain_of_no_report(const struct core_handler *handler, const struct error *error)
{
    complain("no report on process %d: %s", handler->pid, error->message);
}

static enum outcome work(UNUSED int channel, void *context)
{
    const struct job *job = context;
    const struct core_handler *handler = job->handler;
    stage_enter("target");
    AUTO_MODULE_SET struct module_set *modules = module_set_new(&handler->settings->symbols);
    AUTO_REPORT struct report *report = report_new(KIND_CRASH, "live");
    struct error error;
    if (!(handler->stored ? capture_stored : capture_dumping)(handler, modules, report, &error)) {
        complain_of_no_report(handler, &error);
        return OUTCOME_FAILED;
    }

    AUTO_BUFFER struct buffer json = {0};
    report_write_json(&json, report);
    file_write_all(job->answer, buffer_slice(&json));
    return OUTCOME_REPORTED;
}

static struct report *read_answer(int answer, struct error *error)
{
    AUTO_BUFFER struct buffer json = {0};
    lseek(answer, 0, SEEK_SET);
    file_read_rest(answer, ANSWER_LIMIT, &json);
    return report_read_json(buffer_slice(&json), error);
}

static struct report *make_report(const struct core_handler *handler)
{
    AUTO_CLOSE int answer = memfd_create("report", MFD_CLOEXEC);
    struct job job = {handler, answer};
    struct worker worker;
    struct error error;
    enum outcome outcome;
    if (!worker_start(&worker, handler->settings->deadline_ms, work, &job, &error) ||
        !worker_await(&worker, &outcome, &error)) {
        complain_of_no_report(handler, &error);
        return NULL;
    }
    if (outcome == OUTCOME_FAILED)
        return NULL;
    struct report *report = read_answer(answer, &error);
    if (!report)
        complain_of_no_report(handler, &error);
    return report;
}

/* Each handler at work holds a lock on one of a file's first bytes, until it exits. */
static bool lock_any_byte(int file, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++)
        if (fcntl(file, F_SETLK,
                  &(struct flock){.l_type = F_WRLCK, .l_start = (off_t)i, .l_len = 1}) == 0)
            return true;
    return false;
}

static bool await_turn(const struct core_handler *handler, int turns, struct error *error)
{
    int64_t patience_ms = handler->settings->deadline_ms;
    int64_t deadline = clock_monotonic_ms() + patience_ms;
    while (!lock_any_byte(turns, handler->jobs)) {
        if (clock_ms_until(deadline) == 0)
            return error_set(error, "other crashes kept it waiting for %s; --jobs allows more",
                             text_duration(patience_ms).text);
        clock_sleep_ms(TURN_INTERVAL_MS);
    }
    return true;
}

static int open_turns(void)
{
    file_make_folders(RUNTIME_FOLDER, 0700);
    int turns = open(RUNTIME_FOLDER "/handlers", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (turns < 0)
        complain("--jobs has no effect: cannot write to " RUNTIME_FOLDER ": %s", strerror(errno));
    return turns;
}

/* Nobody is there to see the report on a terminal, so one that went astray must be kept. */
static void rescue(const struct report *report)
{
    AUTO_SAVED_FILE struct saved_file file = SAVED_FILE_NONE;
    AUTO_BUFFER struct buffer json = {0};
    report_write_json(&json, report);
    struct error error;
    if (publish_save(report, buffer_slice(&json), RUNTIME_FOLDER, RESCUE_LIMIT, &file, &error))
        complain("the report is kept until the next boot as " RUNTIME_FOLDER "/%s", file.name);
    else
        complain("%s", error.message);
}

struct publication {
    const struct settings *settings;
    struct report *report;
};

static enum outcome publish(UNUSED int channel, void *context)
{
    const struct publication *publication = context;
    struct publisher publisher;
    struct error error;
    if (publish_open(&publisher, publication->settings, &error))
        return publish_report(&publisher, publication->report) ? OUTCOME_REPORTED : OUTCOME_FAILED;
    complain("%s", error.message);
    return OUTCOME_FAILED;
}

/* A file may stall too, as on a lost mount, and its handler would keep its turn for ever. */
static bool publish_in_time(const struct settings *settings, struct report *report)
{
    struct worker worker;
    struct error error;
    enum outcome outcome;
    if (worker_start(&worker, settings->receivers.patience_ms + settings->deadline_ms, publish,
                     &(struct publication){settings, report}, &error)) {
        worker.delivering = true;
        if (worker_await(&worker, &outcome, &error))
            return outcome == OUTCOME_REPORTED;
    }
    complain("%s", error.message);
    return false;
}

/* The dump ends, and the process with it, once the pipe has no reader. */
static void release_process(void)
{
    AUTO_CLOSE int nothing = file_open(AT_FDCWD, "/dev/null", O_RDONLY);
    dup2(nothing, STDIN_FILENO);
}

bool core_handler_run(const struct core_handler *handler)
{
    if (!handler->stored && !proc_is_dumping_core(handler->pid)) {
        complain("process %d is not dumping core: core_pattern must pass %%P, and core_pipe_limit "
                 "be above 0",
                 handler->pid);
        return false;
    }
    struct error error;
    AUTO_CLOSE int turns = open_turns();
    if (turns >= 0 && !await_turn(handler, turns, &error)) {
        complain_of_no_report(handler, &error);
        return false;
    }
    AUTO_REPORT struct report *report = make_report(handler);
    if (!report)
        return false;

    release_process();
    if (publish_in_time(handler->settings, report))
        return true;
    publish_prepare(handler->settings, report);
    rescue(report);
    return false;
}
