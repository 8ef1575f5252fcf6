/* inquest explain */
#include "base/progress.h"
#include "cli/commands.h"
#include "cli/settings.h"
#include "pipeline/inputs.h"
#include "pipeline/publish.h"

struct explaining {
    struct publisher publisher;
    bool undelivered;
};

static bool explain_report(void *context, struct report *found, UNUSED const char *path)
{
    struct explaining *explaining = context;
    AUTO_REPORT struct report *report = found;
    progress_clear();
    if (!publish_report(&explaining->publisher, report))
        explaining->undelivered = true;
    return true;
}

static int explain_main(int count, char **operands)
{
    if (count == 0 && isatty(STDIN_FILENO))
        return command_usage_error(&explain_command,
                                   "explain needs a file, or - for standard input");

    struct explaining explaining = {0};
    struct inputs inputs = {.settings = &settings,
                            .found = explain_report,
                            .context = &explaining,
                            .name_frames = true};
    AUTO_ARENA struct arena arena = {0};
    input_list files = {0};
    for (int i = 0; i < MAX(count, 1); i++)
        inputs_list(&inputs, count > 0 ? operands[i] : "-", &arena, &files);

    struct error error;
    if (!settings_check(&error) || !publish_spares_inputs(&settings, &files, &error) ||
        !publish_open(&explaining.publisher, &settings, &error)) {
        complain("%s", error.message);
        return EXIT_TROUBLE;
    }
    vector_for_each (file, &files)
        inputs_read(&inputs, file);
    progress_clear();
    if (inputs.reports == 0 && inputs.failures == 0) {
        complain("found no crash, hang or thread dump");
        publish_no_reports(&explaining.publisher);
    }
    return explaining.undelivered ? EXIT_TROUBLE : command_status_after_reading(&inputs);
}

const struct command explain_command = {
    .name = "explain",
    .summary = "Explain each incident in logs, core files or saved reports.",
    .operands = "FILE...",
    .description =
        "Finds each crash, hang and thread dump in the files, and says what went wrong. Logs, core "
        "files and inquest's own JSON are told apart by their content. They may be compressed with "
        "gzip, zstd or xz, and lie in zip or tar archives or in folders. A FILE of - is standard "
        "input.\n"
        "A log needs no cleaning first: timestamps and other prefixes, colours, JSON records, "
        "Markdown and the lines of other processes are seen through. From a pipe that stays open, "
        "each report comes out as its incident ends.",
    .exit_status = "0 if there was an incident, 1 if there was none, and 2 if a file could not be "
                   "read. The other files are still explained.",
    .groups = (const struct option_group *const[]){&locals_options, &symbol_options,
                                                   PUBLISH_OPTIONS, &debug_options, NULL},
    .examples =
        (const struct example[]){
            {"inquest explain hs_err_pid4021.log", "Explain a JVM's fatal error log."},
            {"kubectl logs -f worker-0 | inquest explain -", "Explain crashes as they happen."},
            {"inquest explain --format markdown ci-logs.zip", "Write them up for a bug report."},
            {"inquest explain core.4021.zst", "Read a core file as systemd stored it."},
            {0},
        },
    .main = explain_main,
};
