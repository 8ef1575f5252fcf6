/* inquest handle-core */
#include "base/file.h"
#include "cli/commands.h"
#include "cli/settings.h"
#include "pipeline/core_handler.h"

#include <sys/stat.h>

#define USUAL_FOLDER "/var/lib/inquest"

static struct core_handler handler = {.settings = &settings, .jobs = 2};
static const char *owner;

static const struct option_group handler_options = {
    .title = "Handling",
    .options =
        (const struct command_option[]){
            {"jobs", OPTION_COUNT, &handler.jobs, "N",
             "Analyse at most this many crashes at once. Others wait their turn, for no longer "
             "than --deadline. The default is 2.",
             .above_zero = true},
            {"stored", OPTION_TEXT, &owner, "UID:GID",
             "The process is gone, and standard input is the core file that another handler has "
             "stored. Read it as this user and group."},
            {0},
        },
};

static void fill_if_closed(int descriptor, const char *path)
{
    if (fcntl(descriptor, F_GETFD) >= 0)
        return;
    int opened = open(path, O_WRONLY);
    if (opened >= 0 && opened != descriptor) {
        dup2(opened, descriptor);
        close(opened);
    }
}

/* The kernel starts its handler with standard input alone. */
static void open_missing_streams(void)
{
    fill_if_closed(STDOUT_FILENO, "/dev/null");
    fill_if_closed(STDERR_FILENO, "/dev/kmsg");
    fill_if_closed(STDERR_FILENO, "/dev/null");
}

static bool parse_id(struct slice text, uint64_t limit, uint32_t *id)
{
    uint64_t number;
    if (!slice_take_decimal(&text, &number) || text.size > 0 || number > limit)
        return false;
    *id = (uint32_t)number;
    return true;
}

/* The highest number is no id: to the kernel it means "unchanged". */
static bool parse_owner(struct slice text)
{
    return parse_id(slice_before(text, ":"), UINT32_MAX - 1, &handler.uid) &&
           parse_id(slice_after(text, ":"), UINT32_MAX - 1, &handler.gid);
}

static int handle_core_main(int count, char **operands)
{
    uint32_t pid;
    if (count != 1 || !parse_id(slice_of(operands[0]), INT32_MAX, &pid))
        return command_usage_error(&handle_core_command, "handle-core takes one process id");
    handler.pid = (pid_t)pid;
    handler.stored = owner != NULL;
    if (owner && !parse_owner(slice_of(owner)))
        return command_usage_error(&handle_core_command, "--stored needs numbers, as in 1000:1000");
    if (geteuid() != 0)
        return command_usage_error(&handle_core_command, "handle-core runs as root; to read a core "
                                                         "file yourself, use 'inquest explain'");

    struct error error;
    if (!settings_check(&error))
        complain("%s", error.message);
    umask(S_IRWXG | S_IRWXO);
    settings.append = true;
    if (!settings.output_path && !settings.save_path)
        settings.save_path = USUAL_FOLDER;
    return core_handler_run(&handler) ? 0 : EXIT_TROUBLE;
}

const struct command handle_core_command = {
    .name = "handle-core",
    .summary = "Explain every crash on a machine, as the kernel's core handler.",
    .operands = "PID",
    .description =
        "For kernel.core_pattern, which gives it the core on standard input and %P as the process "
        "id. It takes the registers from the head of the core and all else from /proc, with no "
        "more rights than the process had, and stores no core. The unit "
        "inquest-handle-core.service sets this up; where systemd-coredump is to stay the handler, "
        "inquest-coredump@.service runs after it.\n"
        "Without --save or --output, reports are saved in " USUAL_FOLDER ". Only root can read "
        "them, and --output is added to. Failures go to the kernel's log.",
    .exit_status = "0, or 2 on an error.",
    .groups = (const struct option_group *const[]){&handler_options, &locals_options,
                                                   &deadline_options, &symbol_options,
                                                   PUBLISH_OPTIONS, &debug_options, NULL},
    .examples =
        (const struct example[]){
            {"sysctl kernel.core_pipe_limit=16 kernel.core_pattern='|/usr/bin/inquest handle-core "
             "%P'",
             "Explain each crash until the next boot."},
            {"systemctl enable --now inquest-handle-core", "The same, from now on."},
            {0},
        },
    .prepare = open_missing_streams,
    .main = handle_core_main,
};
