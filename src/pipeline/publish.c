#include "pipeline/publish.h"

#include "base/progress.h"
#include "base/stage.h"
#include "base/text.h"
#include "deliver/outlet.h"
#include "deliver/slot.h"
#include "diagnose/diagnose.h"
#include "group/fingerprint.h"
#include "names/roles.h"
#include "output/events/event.h"
#include "output/format.h"
#include "report/json.h"
#include "report/redact/redact.h"

#include <fcntl.h>
#include <signal.h>

static unsigned format;
static const char *output_path, *save_path, *termination_path;
static uint64_t save_limit = 64 * MIB;
static bool redact;
static struct output_style style;

static struct outlet *output, *standard_error;
static bool supervising;

const struct option_group output_options = {
    .title = "Output",
    .from_environment = true,
    .options =
        (const struct command_option[]){
            {"format", OPTION_CHOICE, &format, "FORMAT",
             "text (the default), json (one report a line), markdown or html.",
             .choices = output_format_names},
            {"output", OPTION_TEXT, &output_path, "FILE",
             "Write there, in place of the usual stream.", .letter = 'o'},
            {"full", OPTION_FLAG, &style.full, NULL, "Show every frame, thread and register."},
            {"redact", OPTION_FLAG, &redact, NULL,
             "Also leave out locals, user and host names and home paths, for a public bug report. "
             "Passwords, tokens and keys are always masked."},
            {0},
        },
};

const struct option_group keeping_options = {
    .title = "Keeping",
    .from_environment = true,
    .options =
        (const struct command_option[]){
            {"save", OPTION_TEXT, &save_path, "DIR",
             "Keep each report there as a JSON file. `inquest send` delivers those that could not "
             "be sent."},
            {"save-limit", OPTION_SIZE, &save_limit, "SIZE",
             "Delete old reports there to keep them all within this size. The default is 64M."},
            {"termination-log", OPTION_TEXT, &termination_path, "FILE",
             "Write the latest verdict there, in under 1 KiB, for `kubectl describe`."},
            {0},
        },
};

/* A report on its way into --save's folder, where it stays locked until it is marked as sent. */
struct saving {
    const char *label;
    struct saved_file file;
};

static void saving_end(struct saving *saving)
{
    saved_file_close(&saving->file);
}

/* As complain(), but it takes its turn with the reports and cannot hang on a stalled reader. */
static void complain_in_turn(const char *message)
{
    AUTO_BUFFER struct buffer line = {0};
    buffer_add(&line, "inquest: ");
    text_add_escaped(&line, slice_of(message));
    buffer_add_char(&line, '\n');
    progress_clear();
    outlet_write(standard_error, buffer_slice(&line));
}

static bool open_output(int usual_stream, struct error *error)
{
    int fd = output_path
                 ? open(output_path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666)
                 : usual_stream;
    if (fd < 0) {
        error_set_errno(error, "cannot write to %s", output_path);
        if (!supervising)
            return false;
        complain("%s; reports will go to standard error", error->message);
        fd = STDERR_FILENO;
    }
    int64_t patience_ms = supervising ? publish_patience_ms() : 0;
    standard_error = outlet_share(STDERR_FILENO, patience_ms);
    output = fd == STDERR_FILENO ? standard_error : outlet_share(fd, patience_ms);
    output_style_fit(&style, fd);

    AUTO_BUFFER struct buffer opening = {0};
    if (output_formats[format]->add_opening)
        output_formats[format]->add_opening(&opening);
    outlet_set_opening(output, buffer_slice(&opening));
    return true;
}

bool publish_open(int usual_stream, struct error *error)
{
    supervising = usual_stream == STDERR_FILENO;
    if (termination_path)
        slot_reserve(termination_path, TERMINATION_MESSAGE_LIMIT);
    return receivers_open(error) && open_output(usual_stream, error);
}

/* Masking comes first, so that no rule can quote a secret in a form that would not be known. */
void publish_prepare(struct report *report)
{
    report_mask_secrets(report);
    if (redact)
        report_remove_locals(report);
    stage_enter("diagnose");
    report_classify(report);
    diagnose(report);
    stage_enter("fingerprint");
    fingerprint_report(report);
    if (redact)
        report_remove_identities(report);
}

static bool carry_to_output(struct delivery *delivery)
{
    if (outlet_write(output, buffer_slice(&delivery->bytes)))
        return true;
    error_set_errno(&delivery->error, "cannot write the report to %s", output_path ?: "its reader");
    if (supervising && output != standard_error)
        outlet_write(standard_error, buffer_slice(&delivery->bytes));
    return false;
}

static bool carry_to_folder(struct delivery *delivery)
{
    struct saving *saving = delivery->context;
    return folder_save(save_path, save_limit, saving->label, buffer_slice(&delivery->bytes),
                       &saving->file, &delivery->error);
}

static bool carry_to_termination_log(struct delivery *delivery)
{
    return slot_write(termination_path, buffer_slice(&delivery->bytes), &delivery->error);
}

static void add_deliveries(delivery_list *deliveries, const struct report *report,
                           struct saving *saving)
{
    output_formats[format]->add_report(deliveries_add(deliveries, "output", carry_to_output, NULL),
                                       report, &style);
    if (termination_path)
        termination_add_message(
            deliveries_add(deliveries, "termination-log", carry_to_termination_log, NULL), report);
    if (!save_path && !receivers_want(NULL))
        return;

    AUTO_BUFFER struct buffer json = {0};
    report_write_json(&json, report);
    if (save_path)
        buffer_add_slice(deliveries_add(deliveries, "save", carry_to_folder, saving),
                         buffer_slice(&json));
    receivers_add_deliveries(deliveries, report, buffer_slice(&json), NULL);
}

bool publish_report(struct report *report)
{
    publish_prepare(report);

    stage_enter("output");
    AUTO(saving_end) struct saving saving = {cause_name(report->diagnosis.cause), SAVED_FILE_NONE};
    AUTO_DELIVERIES delivery_list deliveries = {0};
    add_deliveries(&deliveries, report, &saving);

    /* Only where nothing else depends on this process may a closed pipe end it, as in `| head`. */
    if (supervising || deliveries.count > 1) {
        signal(SIGPIPE, SIG_IGN);
        signal(SIGXFSZ, SIG_IGN);
    }
    stage_enter("deliver");
    bool delivered = deliveries_carry(&deliveries);

    struct error error;
    if (saving.file.fd >= 0 && !receivers_mark_sent(&deliveries, &saving.file, &error))
        complain_in_turn(error.message);
    vector_for_each (delivery, &deliveries)
        if (delivery->error.message[0])
            complain_in_turn(delivery->error.message);
    return delivered;
}

const char *publish_path(struct report *report, const char *path)
{
    struct report stand_in = {.source.path = path};
    if (redact)
        report_remove_identities(&stand_in);
    arena_adopt(&report->arena, &stand_in.arena);
    return stand_in.source.path;
}

static bool flush_to_output(struct buffer *bytes)
{
    if (!outlet_write(output, buffer_slice(bytes))) {
        complain("cannot write to %s: %s", output_path ?: "standard output", strerror(errno));
        return false;
    }
    buffer_truncate(bytes, 0);
    return true;
}

bool publish_survey(const struct survey *survey)
{
    const struct output_format *chosen = output_formats[format];
    AUTO_BUFFER struct buffer bytes = {0};
    if (chosen->add_survey)
        chosen->add_survey(&bytes, survey, &style);
    vector_for_each (problem, &survey->problems) {
        chosen->add_problem(&bytes, survey, problem, &style);
        if (bytes.size > 64 * KIB && !flush_to_output(&bytes))
            return false;
    }
    if (chosen->add_survey_end)
        chosen->add_survey_end(&bytes, survey, &style);
    return flush_to_output(&bytes);
}

int64_t publish_patience_ms(void)
{
    return receivers_patience_ms();
}

bool publish_wants_everything(void)
{
    return style.full;
}
