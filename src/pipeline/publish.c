#include "pipeline/publish.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/progress.h"
#include "base/stage.h"
#include "base/text.h"
#include "deliver/outlet.h"
#include "deliver/slot.h"
#include "diagnose/diagnose.h"
#include "group/fingerprint.h"
#include "job/assemble.h"
#include "names/roles.h"
#include "output/events/event.h"
#include "report/json.h"
#include "report/redact/redact.h"
#include "supervise/worker.h"

#include <signal.h>
#include <stdio.h>

/* A report on its way into --save's folder, where it stays locked until it is marked as sent. */
struct saving {
    const struct settings *settings;
    const struct report *report;
    struct saved_file file;
};

static void saving_end(struct saving *saving)
{
    saved_file_close(&saving->file);
}

/* As complain(), but it takes its turn with the reports and cannot hang on a stalled reader. */
static void complain_in_turn(const struct publisher *publisher, const char *message)
{
    AUTO_BUFFER struct buffer line = {0};
    buffer_add(&line, "inquest: ");
    text_add_escaped(&line, slice_of(message));
    buffer_add_char(&line, '\n');
    progress_clear();
    outlet_write(publisher->standard_error, buffer_slice(&line));
}

/* GitHub's steps add to their summary, lose all of it past 1 MiB, and show none of it in the log.
 */
static bool is_step_summary(const char *path)
{
    return path && string_equals(path, getenv("GITHUB_STEP_SUMMARY"));
}

static int open_output_path(const struct publisher *publisher, struct error *error)
{
    const char *path = publisher->settings->output_path;
    bool keep = publisher->settings->append || is_step_summary(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (keep ? 0 : O_TRUNC), 0666);
    if (fd >= 0)
        return fd;
    error_set_errno(error, "cannot write to %s", path);
    if (!publisher->lenient)
        return -1;
    complain("%s; reports will go to standard error", error->message);
    return STDERR_FILENO;
}

/* Returns false for what is not a regular file, which is written as a stream. */
static bool use_output_file(struct publisher *publisher, int fd)
{
    const struct settings *settings = publisher->settings;
    int reader = file_open_regular(AT_FDCWD, settings->output_path);
    if (reader < 0)
        return false;
    publisher->file = (struct output_file){
        .writer = fd,
        .reader = reader,
        .limit = settings->output_limit
                     ?: is_step_summary(settings->output_path) ? MIB
                                                               : 0,
        .opening = publisher->format->opening ? publisher->format->opening() : SLICE(""),
        .placeholder = slice_of(publisher->format->no_reports),
    };
    output_file_begin(&publisher->file);
    return true;
}

static bool open_output(struct publisher *publisher, int usual_stream, struct error *error)
{
    const struct settings *settings = publisher->settings;
    int fd = settings->output_path ? open_output_path(publisher, error) : usual_stream;
    if (fd < 0)
        return false;
    int64_t patience_ms = publisher->supervising ? settings->receivers.patience_ms : 0;
    publisher->standard_error = outlet_share(STDERR_FILENO, patience_ms);
    publisher->tee =
        fd != STDERR_FILENO && (settings->tee || is_step_summary(settings->output_path));
    output_style_fit(&publisher->style, fd);
    if (settings->output_path && fd != STDERR_FILENO && use_output_file(publisher, fd))
        return true;

    publisher->output =
        fd == STDERR_FILENO ? publisher->standard_error : outlet_share(fd, patience_ms);
    if (publisher->format->opening)
        outlet_set_opening(publisher->output, publisher->format->opening());
    return true;
}

static bool write_output(const struct publisher *publisher, struct slice bytes)
{
    return publisher->output ? outlet_write(publisher->output, bytes)
                             : output_file_add(&publisher->file, bytes);
}

/* A service may run for months before its first report shows that these do not work. */
static void warn_of_unusable_places(const struct settings *settings)
{
    struct error error;
    if (settings->save_path && !folder_check(settings->save_path, &error))
        complain("--save: %s", error.message);
    if (settings->termination_path && !slot_check(settings->termination_path, &error))
        complain("--termination-log: %s", error.message);
}

/* A supervisor closes the descriptors that it was given, so /dev/stdout would lead nowhere. */
static void open_termination_log(struct publisher *publisher, const char *path)
{
    int stream = slot_copy_stream(path);
    if (stream >= 0)
        publisher->termination = outlet_share(stream, publisher->settings->receivers.patience_ms);
    else
        slot_reserve(path, TERMINATION_MESSAGE_LIMIT);
}

static bool open_destinations(struct publisher *publisher, const struct settings *settings,
                              int usual_stream, bool supervising, struct error *error)
{
    *publisher = (struct publisher){
        .settings = settings,
        .format = output_formats[settings->format],
        .style.full = settings->full,
        .supervising = supervising,
        .lenient = usual_stream == STDERR_FILENO,
    };
    if (publisher->supervising)
        warn_of_unusable_places(settings);
    if (settings->termination_path)
        open_termination_log(publisher, settings->termination_path);
    return receivers_open(&publisher->receivers, &settings->receivers, publisher->lenient, error) &&
           open_output(publisher, usual_stream, error);
}

bool publish_open(struct publisher *publisher, const struct settings *settings, struct error *error)
{
    return open_destinations(publisher, settings, STDOUT_FILENO, false, error);
}

bool publish_open_supervising(struct publisher *publisher, const struct settings *settings,
                              int usual_stream, struct error *error)
{
    return open_destinations(publisher, settings, usual_stream, true, error);
}

bool publish_spares_inputs(const struct settings *settings, const input_list *files,
                           struct error *error)
{
    const char *paths[] = {settings->output_path, settings->termination_path};
    array_for_each (path, paths)
        if (*path && inputs_include(files, *path))
            return error_set(error, "will not write to %s: it is one of the inputs", *path);
    return true;
}

void publish_no_reports(const struct publisher *publisher)
{
    if (publisher->output && publisher->format->no_reports)
        outlet_write(publisher->output, slice_of(publisher->format->no_reports));
}

/* Masking comes first, so that no rule can quote a secret in a form that would not be known. */
void publish_prepare(const struct settings *settings, struct report *report)
{
    report_mask_secrets(report);
    if (settings->redact)
        report_remove_locals(report);
    stage_enter("diagnose");
    report_classify_traced(report);
    diagnose(report);
    stage_enter("fingerprint");
    fingerprint_report(report);
    if (settings->fingerprint_v1) {
        report->fingerprint = report->fingerprint_v1;
        report->fingerprint_version = 1;
    }
    if (settings->redact)
        report_remove_identities(report);
}

static bool carry_to_output(struct delivery *delivery)
{
    const struct publisher *publisher = delivery->context;
    if (write_output(publisher, buffer_slice(&delivery->bytes)))
        return true;
    error_set_errno(&delivery->error, "cannot write the report to %s",
                    publisher->settings->output_path ?: "its reader");
    if (publisher->supervising && !publisher->tee && publisher->output != publisher->standard_error)
        outlet_write(publisher->standard_error, buffer_slice(&delivery->bytes));
    return false;
}

static bool carry_to_standard_error(struct delivery *delivery)
{
    const struct publisher *publisher = delivery->context;
    return outlet_write(publisher->standard_error, buffer_slice(&delivery->bytes));
}

bool publish_save(const struct report *report, struct slice json, const char *folder,
                  uint64_t limit, struct saved_file *file, struct error *error)
{
    AUTO_FREE char *problem =
        xasprintf("%s-%s", cause_name(report->diagnosis.cause), report->fingerprint);
    return folder_save(folder, limit, problem, json, file, error);
}

static bool carry_to_folder(struct delivery *delivery)
{
    struct saving *saving = delivery->context;
    return publish_save(saving->report, buffer_slice(&delivery->bytes), saving->settings->save_path,
                        saving->settings->save_limit, &saving->file, &delivery->error);
}

static bool carry_to_termination_log(struct delivery *delivery)
{
    const struct publisher *publisher = delivery->context;
    const char *path = publisher->settings->termination_path;
    if (!publisher->termination)
        return slot_write(path, buffer_slice(&delivery->bytes), &delivery->error);
    return outlet_write(publisher->termination, buffer_slice(&delivery->bytes)) ||
           error_set_errno(&delivery->error, "cannot write to %s", path);
}

/* People get one line on such a process, in its lead's report. */
static bool is_folded(struct publisher *publisher, const struct report *report)
{
    uint64_t job = hash_string(HASH_START, report->job.id);
    if (report->job.members.count > 0) {
        publisher->shown_job = job;
        snprintf(publisher->shown_fingerprint, sizeof publisher->shown_fingerprint, "%s",
                 report->fingerprint);
        return false;
    }
    return report->job.id && job == publisher->shown_job && !publisher->style.full &&
           job_covers(report, publisher->shown_fingerprint);
}

static void add_deliveries(struct publisher *publisher, delivery_list *deliveries,
                           const struct report *report, struct saving *saving)
{
    const struct settings *settings = publisher->settings;
    bool folded = is_folded(publisher, report);
    if (!folded || settings->format == FORMAT_JSON)
        publisher->format->add_report(
            deliveries_add(deliveries, "output", carry_to_output, publisher), report,
            &publisher->style);
    if (publisher->tee && !folded) {
        struct output_style style = publisher->style;
        output_style_fit(&style, STDERR_FILENO);
        text_output.add_report(
            deliveries_add(deliveries, "tee", carry_to_standard_error, publisher), report, &style);
    }
    if (settings->termination_path && !folded)
        termination_add_message(
            deliveries_add(deliveries, "termination-log", carry_to_termination_log, publisher),
            report);
    if (!settings->save_path && !receivers_want(&publisher->receivers, NULL))
        return;

    AUTO_BUFFER struct buffer json = {0};
    report_write_json(&json, report);
    if (settings->save_path)
        buffer_add_slice(deliveries_add(deliveries, "save", carry_to_folder, saving),
                         buffer_slice(&json));
    receivers_add_deliveries(&publisher->receivers, deliveries, report, buffer_slice(&json), NULL);
}

bool publish_report(struct publisher *publisher, struct report *report)
{
    deployment_complete(&report->deployment, &publisher->receivers.deployment, &report->arena);
    publish_prepare(publisher->settings, report);

    stage_enter("output");
    AUTO(saving_end)
    struct saving saving = {publisher->settings, report, SAVED_FILE_NONE};
    AUTO_DELIVERIES delivery_list deliveries = {0};
    add_deliveries(publisher, &deliveries, report, &saving);

    /* Only where nothing else depends on this process may a closed pipe end it, as in `| head`. */
    if (publisher->supervising || deliveries.count > 1) {
        signal(SIGPIPE, SIG_IGN);
        signal(SIGXFSZ, SIG_IGN);
    }
    if (publisher->supervising)
        worker_begin_delivery();
    stage_enter("deliver");
    bool delivered = deliveries_carry(&deliveries);

    struct error error;
    if (saving.file.fd >= 0 && !receivers_mark_sent(&deliveries, &saving.file, &error))
        complain_in_turn(publisher, error.message);
    vector_for_each (delivery, &deliveries)
        if (delivery->error.message[0])
            complain_in_turn(publisher, delivery->error.message);
    return delivered;
}

const char *publish_path(const struct settings *settings, struct report *report, const char *path)
{
    struct report stand_in = {.source.path = path};
    if (settings->redact)
        report_remove_identities(&stand_in);
    arena_adopt(&report->arena, &stand_in.arena);
    return stand_in.source.path;
}

static bool flush_to_output(const struct publisher *publisher, struct buffer *bytes)
{
    if (!write_output(publisher, buffer_slice(bytes))) {
        complain("cannot write to %s: %s", publisher->settings->output_path ?: "standard output",
                 strerror(errno));
        return false;
    }
    buffer_truncate(bytes, 0);
    return true;
}

bool publish_survey(const struct publisher *publisher, const struct survey *survey)
{
    const struct output_format *format = publisher->format;
    AUTO_BUFFER struct buffer bytes = {0};
    if (format->add_survey)
        format->add_survey(&bytes, survey, &publisher->style);
    vector_for_each (problem, &survey->problems) {
        format->add_problem(&bytes, survey, problem, &publisher->style);
        if (bytes.size > 64 * KIB && !flush_to_output(publisher, &bytes))
            return false;
    }
    if (format->add_survey_end)
        format->add_survey_end(&bytes, survey, &publisher->style);
    return flush_to_output(publisher, &bytes);
}
