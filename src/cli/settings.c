#include "cli/settings.h"

#include "base/clock.h"
#include "base/debug.h"
#include "output/format.h"
#include "pipeline/observe.h"

#include <sys/stat.h>

struct settings settings = {
    .symbols = {.download_time_ms = 10 * SECOND_MS, .cache_size = 512 * MIB},
    .observe_ms = USUAL_OBSERVATION_MS,
    .deadline_ms = 30 * SECOND_MS,
    .save_limit = 64 * MIB,
    .receivers.patience_ms = 5 * SECOND_MS,
};

const struct option_group locals_options = {
    .title = "Analysis",
    .from_environment = true,
    .options =
        (const struct command_option[]){
            {"no-locals", OPTION_FLAG, &settings.no_locals, NULL,
             "Leave out the values of arguments and local variables; none is read from a process."},
            {0},
        },
};

const struct option_group deadline_options = {
    .title = "Analysis",
    .from_environment = true,
    .options =
        (const struct command_option[]){
            {"deadline", OPTION_DURATION, &settings.deadline_ms, "DURATION",
             "Give up on a report that takes longer than this. The default is 30s."},
            {"observe", OPTION_DURATION, &settings.observe_ms, "DURATION",
             "Watch a running process this long for progress. The default is 600ms."},
            {0},
        },
};

const struct option_group symbol_options = {
    .title = "Symbols",
    .from_environment = true,
    .options =
        (const struct command_option[]){
            {"symbols", OPTION_TEXTS, &settings.symbols.folders, "DIR",
             "Look for binaries and debug files anywhere under DIR, by name and by build "
             "id. May be repeated."},
            {"sysroot", OPTION_TEXT, &settings.symbols.sysroot, "DIR",
             "Look for the files of another machine or a container at the same paths "
             "under DIR."},
            {"debuginfod-timeout", OPTION_DURATION, &settings.symbols.download_time_ms, "DURATION",
             "Spend at most this long on downloads from the servers in DEBUGINFOD_URLS. "
             "The default is 10s."},
            {"cache-size", OPTION_SIZE, &settings.symbols.cache_size, "SIZE",
             "Keep at most this much in the cache of symbols, or nothing for 0. The "
             "default is 512M."},
            {0},
        },
};

const struct option_group output_options = {
    .title = "Output",
    .from_environment = true,
    .options =
        (const struct command_option[]){
            {"format", OPTION_CHOICE, &settings.format, "FORMAT",
             "text (the default), json (one report a line), markdown or html.",
             .choices = output_format_names},
            {"output", OPTION_TEXT, &settings.output_path, "FILE",
             "Write there, in place of the usual stream.", .letter = 'o'},
            {"append", OPTION_FLAG, &settings.append, NULL,
             "Add to that file, and keep what an earlier run wrote there."},
            {"output-limit", OPTION_SIZE, &settings.output_limit, "SIZE",
             "Leave out of that file a report that would take it past this size."},
            {"full", OPTION_FLAG, &settings.full, NULL, "Show every frame, thread and register."},
            {"redact", OPTION_FLAG, &settings.redact, NULL,
             "Also leave out locals, user and host names and home paths, for a public bug report. "
             "Passwords, tokens and keys are always masked."},
            {0},
        },
};

const struct option_group keeping_options = {
    .title = "Keeping",
    .dispensable = true,
    .from_environment = true,
    .options =
        (const struct command_option[]){
            {"save", OPTION_TEXT, &settings.save_path, "DIR",
             "Keep each report there as a JSON file. `inquest send` delivers those that could not "
             "be sent."},
            {"save-limit", OPTION_SIZE, &settings.save_limit, "SIZE",
             "Delete old reports there to keep them all within this size. The default is 64M."},
            {"tee", OPTION_FLAG, &settings.tee, NULL,
             "Also write each report to standard error, as text."},
            {"termination-log", OPTION_TEXT, &settings.termination_path, "FILE",
             "Write the latest verdict there, in under 1 KiB, for `kubectl describe`."},
            {0},
        },
};

const struct option_group receiver_options = {
    .title = "Sending",
    .dispensable = true,
    .from_environment = true,
    .options =
        (const struct command_option[]){
            {"exec", OPTION_TEXT, &settings.receivers.command, "COMMAND",
             "Run this shell command for each report, with the JSON on its standard input."},
            {"sentry", OPTION_TEXT, &settings.receivers.sentry_dsn, "DSN",
             "Send each report to Sentry."},
            {"otlp", OPTION_TEXT, &settings.receivers.otlp_url, "URL",
             "Send each report to an OpenTelemetry collector, as a log record over HTTP."},
            {"otlp-headers", OPTION_TEXT, &settings.receivers.otlp_headers, "LIST",
             "Headers for the collector, as name=value,name=value."},
            {"service", OPTION_TEXT, &settings.receivers.deployment.service, "NAME",
             "The service that reports are filed under; by default, the program's name."},
            {"release", OPTION_TEXT, &settings.receivers.deployment.release, "VERSION",
             "The service's version."},
            {"environment", OPTION_TEXT, &settings.receivers.deployment.environment, "NAME",
             "Where the service runs, such as staging."},
            {"fingerprint-v1", OPTION_FLAG, &settings.fingerprint_v1, NULL,
             "Give reports fingerprints of version 1, so that issues filed under those go on."},
            {"delivery-timeout", OPTION_DURATION, &settings.receivers.patience_ms, "DURATION",
             "How long the delivery of one report may take, to all places together. The default "
             "is 5s.",
             .above_zero = true},
            {0},
        },
};

const struct option_group debug_options = {
    .title = "Troubleshooting",
    .from_environment = true,
    .options =
        (const struct command_option[]){
            {"debug", OPTION_FLAG, &debug_enabled, NULL,
             "Say on standard error why each frame was skipped, owner inferred, file distrusted "
             "and rule chosen."},
            {0},
        },
};

bool settings_check(struct error *error)
{
    const struct symbol_search *search = &settings.symbols;
    struct stat status;
    vector_for_each (folder, &search->folders)
        if (stat(*folder, &status) < 0)
            return error_set_errno(error, "--symbols %s", *folder);
    if (!search->sysroot)
        return true;
    if (stat(search->sysroot, &status) < 0)
        return error_set_errno(error, "--sysroot %s", search->sysroot);
    return S_ISDIR(status.st_mode) ||
           error_set(error, "--sysroot %s: not a folder", search->sysroot);
}
