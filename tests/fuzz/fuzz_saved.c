/* A saved report: it may hold anything, and must survive every rule and every output. */
#include "diagnose/diagnose.h"
#include "group/fingerprint.h"
#include "group/fleet.h"
#include "group/survey_json.h"
#include "names/roles.h"
#include "output/events/event.h"
#include "output/format.h"
#include "report/json.h"
#include "report/redact/redact.h"

static void check_round_trip(const struct report *report)
{
    AUTO_BUFFER struct buffer first = {0};
    AUTO_BUFFER struct buffer second = {0};
    report_write_json(&first, report);
    AUTO_REPORT struct report *again = report_read_json(buffer_slice(&first), NULL);
    report_write_json(&second, again);
    if (!slice_equals(buffer_slice(&first), buffer_slice(&second)))
        abort();
}

static void write_in_every_format(struct report *report, const struct survey *baseline)
{
    AUTO_BUFFER struct buffer out = {0};
    for (size_t i = 0; output_format_names[i]; i++) {
        output_formats[i]->add_report(&out, report, &(struct output_style){0});
        output_formats[i]->add_report(&out, report, &(struct output_style){.full = true});
    }
    termination_add_message(&out, report);

    AUTO_FLEET struct fleet fleet = FLEET_EMPTY;
    if (baseline)
        fleet_set_baseline(&fleet, baseline);
    const char *path = "input";
    fleet_add(&fleet, report, &(string_list){&path, 1});
    AUTO_SURVEY struct survey survey = fleet_survey(&fleet);
    for (size_t i = 0; output_format_names[i]; i++)
        vector_for_each (problem, &survey.problems)
            output_formats[i]->add_problem(&out, &survey, problem, &(struct output_style){0});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice text = {(const char *)data, size};
    AUTO_SURVEY struct survey baseline = {0};
    bool is_baseline = survey_read_json(&baseline, text, NULL);
    AUTO_REPORT struct report *report = report_read_json(text, NULL);
    if (!report)
        return 0;

    check_round_trip(report);
    report_mask_secrets(report);
    report_classify(report);
    diagnose(report);
    fingerprint_report(report);
    report_remove_identities(report);
    write_in_every_format(report, is_baseline ? &baseline : NULL);
    return 0;
}
