/* inquest group */
#include "base/file.h"
#include "base/progress.h"
#include "base/workers.h"
#include "cli/commands.h"
#include "cli/settings.h"
#include "group/fleet.h"
#include "group/survey_json.h"
#include "job/runs.h"
#include "pipeline/inputs.h"
#include "pipeline/publish.h"

#include <stdatomic.h>

enum { EXIT_NEW_PROBLEM = 3 };

static const char *baseline_path;
static bool fail_on_new;

static const struct option_group baseline_options = {
    .title = "What changed",
    .from_environment = true,
    .options =
        (const struct command_option[]){
            {"baseline", OPTION_TEXT, &baseline_path, "FILE",
             "Mark problems as new, still there or gone since the run that wrote this with "
             "--format json."},
            {"fail-on-new", OPTION_FLAG, &fail_on_new, NULL,
             "Exit with 3 if a problem is not in the baseline."},
            {0},
        },
};

struct reading {
    input_list files;
    struct fleet *fleet;
    struct runs *runs;
    atomic_size_t files_done, reports, failures;
};

static void show_progress(struct reading *reading)
{
    progress_show("%zu reports, from %zu of %zu files", atomic_load(&reading->reports),
                  atomic_load(&reading->files_done), reading->files.count);
}

static bool take_report(void *context, struct report *found, const char *path)
{
    struct reading *reading = context;
    AUTO_REPORT struct report *report = found;
    const char *host = arena_string(&report->arena, report->host);
    publish_prepare(&settings, report);
    const char *shown_path = publish_path(&settings, report, path);
    if (!runs_hold(reading->runs, report, host, shown_path))
        fleet_add(reading->fleet, report, &(string_list){&shown_path, 1});
    reading->reports++;
    show_progress(reading);
    return true;
}

static void take_job(void *context, struct report *lead, const string_list *paths)
{
    AUTO_REPORT struct report *report = lead;
    publish_prepare(&settings, report);
    fleet_add(context, report, paths);
}

static void read_file(void *context, size_t index)
{
    struct reading *reading = context;
    const struct symbol_search *search = &settings.symbols;
    struct inputs inputs = {.settings = &settings,
                            .found = take_report,
                            .context = reading,
                            .quiet = true,
                            .name_frames = search->folders.count > 0 || search->sysroot};
    inputs_read(&inputs, &reading->files.items[index]);
    reading->failures += inputs.failures;
    reading->files_done++;
    show_progress(reading);
}

static bool read_baseline(struct survey *baseline, struct error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    AUTO_CLOSE int fd = open(baseline_path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || !file_read_rest(fd, SIZE_MAX, &text))
        return error_set_errno(error, "cannot read the baseline %s", baseline_path);
    return survey_read_json(baseline, buffer_slice(&text), error) ||
           error_add_context(error, "cannot use the baseline %s", baseline_path);
}

static bool is_baseline(const char *path)
{
    input_list baseline = {&(struct input_file){.path = baseline_path}, 1};
    return baseline_path && path && inputs_include(&baseline, path);
}

static int group_main(int count, char **operands)
{
    if (count == 0)
        return command_usage_error(&group_command, "group needs files or folders");
    if (fail_on_new && !baseline_path)
        return command_usage_error(&group_command, "--fail-on-new needs --baseline");

    AUTO_ARENA struct arena arena = {0};
    AUTO_FLEET struct fleet fleet = FLEET_EMPTY;
    AUTO(runs_free) struct runs runs = RUNS_EMPTY;
    struct reading reading = {.fleet = &fleet, .runs = &runs};
    struct inputs totals = {0};
    for (int i = 0; i < count; i++)
        inputs_list(&totals, operands[i], &arena, &reading.files);

    /* A baseline that --output renews stays as it is until there is a new one. */
    bool renews_baseline = is_baseline(settings.output_path);
    for (size_t i = reading.files.count; renews_baseline && i-- > 0;)
        if (is_baseline(reading.files.items[i].path))
            vector_remove(&reading.files, i, 1);

    struct error error;
    struct publisher publisher;
    AUTO_SURVEY struct survey baseline = {0};
    if ((baseline_path && !read_baseline(&baseline, &error)) || !settings_check(&error) ||
        !publish_spares_inputs(&settings, &reading.files, &error) ||
        (!renews_baseline && !publish_open(&publisher, &settings, &error))) {
        complain("%s", error.message);
        return EXIT_TROUBLE;
    }
    if (baseline_path)
        fleet_set_baseline(&fleet, &baseline);
    workers_run(reading.files.count, read_file, &reading);
    runs_release(&runs, take_job, &fleet);
    progress_clear();
    totals.reports = reading.reports;
    totals.failures += reading.failures;

    AUTO_SURVEY struct survey survey = fleet_survey(&fleet);
    survey.files = reading.files.count;
    survey.unreadable = totals.failures;
    if (renews_baseline && !publish_open(&publisher, &settings, &error)) {
        complain("%s", error.message);
        return EXIT_TROUBLE;
    }
    if (!publish_survey(&publisher, &survey))
        return EXIT_TROUBLE;
    return fail_on_new && survey_count(&survey, STATUS_NEW) > 0
               ? EXIT_NEW_PROBLEM
               : command_status_after_reading(&totals);
}

const struct command group_command = {
    .name = "group",
    .summary = "Sort many incidents into distinct problems.",
    .operands = "PATH...",
    .description =
        "Reads logs, core files and saved reports, in folders and archives too, and lists the "
        "distinct problems, the most frequent first. Each has its count, when it was seen, its "
        "best example, and what its reports share that the rest do not. The reports of one "
        "job, also from several hosts, are judged together and count once.\n"
        "With --format json there is one problem a line.",
    .exit_status =
        "0 if there was an incident, 1 if there was none, 2 if a file could not be read, and 3 "
        "if --fail-on-new met a new problem.",
    .groups = (const struct option_group *const[]){&baseline_options, &symbol_options,
                                                   &output_options, &debug_options, NULL},
    .examples =
        (const struct example[]){
            {"inquest group /var/crash logs.tar.zst", "List the problems."},
            {"inquest group --format html --output crashes.html /var/crash",
             "Make a page to sort and search."},
            {"inquest group --baseline last-week.json --fail-on-new ci-logs/",
             "Fail a CI job on a new problem."},
            {0},
        },
    .main = group_main,
};
