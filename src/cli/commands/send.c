/* inquest send */
#include "base/progress.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/settings.h"
#include "pipeline/receivers.h"
#include "report/json.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>

enum { EXIT_SOME_UNSENT = 1 };

struct sending {
    struct receivers receivers;
    uint64_t sent, unsent;
    struct error last_complaint;
};

/* A receiver that is down says the same of every report. */
static void complain_once(struct sending *sending, const struct error *error)
{
    if (error->message[0] && !string_equals(error->message, sending->last_complaint.message)) {
        complain("%s", error->message);
        sending->last_complaint = *error;
    }
}

static bool send_report(struct saved_file *file, struct slice json, struct sending *sending)
{
    struct error error;
    AUTO_REPORT struct report *report = report_read_json(json, &error);
    if (!report) {
        complain("%s: %s", file->name, error.message);
        return false;
    }

    deployment_complete(&report->deployment, &sending->receivers.deployment, &report->arena);
    AUTO_DELIVERIES delivery_list deliveries = {0};
    receivers_add_deliveries(&sending->receivers, &deliveries, report, json, file->name);
    bool delivered = deliveries_carry(&deliveries);
    vector_for_each (delivery, &deliveries)
        complain_once(sending, &delivery->error);
    if (receivers_mark_sent(&deliveries, file, &error))
        return delivered;
    complain("%s", error.message);
    return false;
}

static void send_file(int folder, const char *name, struct sending *sending)
{
    AUTO_SAVED_FILE struct saved_file file = SAVED_FILE_NONE;
    AUTO_BUFFER struct buffer json = {0};
    if (saved_file_claim(&file, folder, name, &json)) {
        ++*(send_report(&file, buffer_slice(&json), sending) ? &sending->sent : &sending->unsent);
    } else if (errno != ENOENT && errno != EWOULDBLOCK) {
        complain("cannot read %s: %s", name, strerror(errno));
        sending->unsent++;
    }
}

static bool send_folder(const char *path, struct sending *sending, struct error *error)
{
    AUTO_CLOSE int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return error_set_errno(error, "cannot read %s", path);
    if (faccessat(folder, ".", W_OK, AT_EACCESS) < 0)
        return error_set_errno(error, "cannot record in %s what has been sent", path);

    /* Senders take turns, so that each finds the names as the one before it left them. */
    flock(folder, LOCK_EX);
    AUTO_ARENA struct arena arena = {0};
    string_list names = {0};
    if (!folder_list(&arena, folder, &names))
        return error_set_errno(error, "cannot read %s", path);
    for (size_t i = 0; i < names.count; i++) {
        progress_show("sending %zu of %zu", i + 1, names.count);
        if (receivers_want(&sending->receivers, names.items[i]))
            send_file(folder, names.items[i], sending);
    }
    progress_clear();
    return true;
}

static int send_main(int count, char **operands)
{
    if (count != 1)
        return command_usage_error(&send_command, "send takes one folder");
    const struct receiver_settings *wanted = &settings.receivers;
    if (!wanted->command && !wanted->sentry_dsn && !wanted->otlp_url)
        return command_usage_error(&send_command, "send where? Give --sentry, --otlp or --exec");

    signal(SIGPIPE, SIG_IGN);
    struct sending sending = {0};
    struct error error;
    if (!receivers_open(&sending.receivers, wanted, false, &error) ||
        !send_folder(operands[0], &sending, &error)) {
        complain("%s", error.message);
        return EXIT_TROUBLE;
    }

    AUTO_BUFFER struct buffer summary = {0};
    buffer_format(&summary, "Sent %s", text_count(sending.sent, "report").text);
    if (sending.unsent > 0)
        buffer_format(&summary, "; %s could not be sent",
                      text_count(sending.unsent, "report").text);
    buffer_add(&summary, ".\n");
    return print_result(buffer_slice(&summary)) ?: sending.unsent > 0 ? EXIT_SOME_UNSENT : 0;
}

const struct command send_command = {
    .name = "send",
    .summary = "Deliver the saved reports that have not been sent yet.",
    .operands = "DIR",
    .description =
        "Sends each report in a folder that --save filled to each receiver that does not have it "
        "yet, oldest first. A file's name records where it has gone, so running this again, or "
        "twice at a time, sends nothing twice. The files stay.\n"
        "The folder holds no addresses or keys: name the receivers here as for `inquest run`, by "
        "options or by variables. A report keeps the service, release and environment that it "
        "was saved with.",
    .exit_status = "0 if nothing is left to send, 1 if something is, and 2 on an error.",
    .groups = (const struct option_group *const[]){&receiver_options, NULL},
    .examples =
        (const struct example[]){
            {"inquest send --otlp http://collector:4318 /var/crash",
             "Catch up after the collector was down."},
            {"inquest send --exec 'ssh vault \"cat >> crashes.jsonl\"' /var/crash",
             "Gather a machine's reports somewhere else."},
            {0},
        },
    .main = send_main,
};
