/* inquest run */
#include "cli/commands.h"
#include "cli/guard_options.h"
#include "cli/settings.h"
#include "pipeline/inputs.h"
#include "pipeline/run_reports.h"

static int64_t timeout_ms, watch_ms;

static const struct option_group hang_options = {
    .title = "Hangs",
    .from_environment = true,
    .options =
        (const struct command_option[]){
            {"timeout", OPTION_DURATION, &timeout_ms, "DURATION",
             "After this long, report on every process of the tree, end them, and exit with 124."},
            {"watch", OPTION_DURATION, &watch_ms, "DURATION",
             "Look at this interval, and report a deadlock or a lost worker once. A process that "
             "makes progress is never stopped."},
            {0},
        },
};

/* --output would empty the program, or its script, before it starts. */
static void spare_files_of(char *const *command)
{
    AUTO_VECTOR input_list files = {0};
    for (char *const *word = command; *word; word++)
        *vector_push(NULL, &files) = (struct input_file){.path = *word};
    if (!settings.output_path || settings.append || !inputs_include(&files, settings.output_path))
        return;
    complain("will not overwrite %s, which the command names; reports will go to standard error",
             settings.output_path);
    settings.output_path = NULL;
}

static int run_main(int count, char **operands)
{
    if (count == 0)
        return command_usage_error(&run_command, "run what? Give the command after --");

    supervisor_reserve_descriptors();
    spare_files_of(operands);
    static struct run_reports reports;
    struct error error;
    if (!settings_check(&error) || !guard_open(operands[0], &error) ||
        !run_reports_open(&reports, &settings, STDERR_FILENO, &error)) {
        complain("%s", error.message);
        return EXIT_CANNOT_SUPERVISE;
    }
    struct supervision supervision = run_reports_supervision(&reports);
    supervision.command = operands;
    supervision.timeout_ms = timeout_ms;
    supervision.watch_ms = watch_ms;
    supervision.prepare_command = guard_prepare_command;
    supervision.wants_fault = guard_wants_fault;
    return supervisor_run(&supervision);
}

const struct command run_command = {
    .name = "run",
    .summary = "Run a command, and explain each crash in its process tree.",
    .operands = "-- COMMAND...",
    .description =
        "Runs the command as if it stood alone, and reports each process of its tree that crashes: "
        "the fault that began it, one stack across all its languages, and what it was working on. "
        "The report goes to standard error.\n"
        "Nothing is printed when nothing crashes. It needs no core file, no disk, and no change to "
        "the program.",
    .exit_status = "The command's own; if a signal killed it, inquest dies of the same one. 124 "
                   "after --timeout, 125 if inquest itself fails, 126 if the command cannot be "
                   "run, and 127 if it is not found.",
    .groups = (const struct option_group *const[]){&hang_options, &guard_options, &locals_options,
                                                   &deadline_options, &symbol_options,
                                                   PUBLISH_OPTIONS, &debug_options, NULL},
    .examples =
        (const struct example[]){
            {"inquest run -- python3 convert.py", "Say why it crashes, if it does."},
            {"inquest run --timeout 20m -- make test", "Turn a CI job's hang into an answer."},
            {"inquest run --watch 1m --save /var/crash -- java -jar app.jar",
             "Keep a report of each crash or deadlock of a service."},
            {0},
        },
    .options_end_at_operand = true,
    .must_start = true,
    .usage_status = EXIT_CANNOT_SUPERVISE,
    .main = run_main,
};
