#include "pipeline/warning.h"

#include "base/debug.h"
#include "base/file.h"
#include "base/memory.h"
#include "deliver/slot.h"
#include "output/events/event.h"
#include "report/json.h"

#include <sys/stat.h>

struct message_copy {
    size_t size;
    char text[TERMINATION_MESSAGE_LIMIT];
};

struct warning {
    const struct publisher *publisher;
    bool stands;
    char saved_name[NAME_MAX + 1];         /* in --save's folder; or empty */
    struct message_copy posted, displaced; /* in the termination log */
};

struct warning *warning_open(const struct publisher *publisher)
{
    struct warning *warning = shared_new(struct warning);
    warning->publisher = publisher;
    return warning;
}

static struct slice text_of(const struct message_copy *message)
{
    return (struct slice){message->text, message->size};
}

/* Fails for a stream, and for a file that holds more than a message. */
static bool read_log(const char *path, struct message_copy *message)
{
    struct stat status;
    message->size = 0;
    if (stat(path, &status) < 0)
        return errno == ENOENT;
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path);
    message->size = (size_t)status.st_size;
    return fd >= 0 && message->size <= sizeof message->text &&
           file_read_at(fd, message->text, message->size, 0);
}

static void post_in_log(struct warning *warning, const struct report *report, const char *path)
{
    struct message_copy found;
    if (!read_log(path, &found))
        return;
    if (!warning->posted.size || !slice_equals(text_of(&found), text_of(&warning->posted)))
        warning->displaced = found;
    AUTO_BUFFER struct buffer message = {0};
    termination_add_message(&message, report);
    warning->posted.size = MIN(message.size, sizeof warning->posted.text);
    memcpy(warning->posted.text, message.data, warning->posted.size);
    slot_write(path, text_of(&warning->posted), NULL);
}

/* A report that has come since is left alone. */
static void withdraw_from_log(struct warning *warning, const char *path)
{
    struct message_copy found;
    if (warning->posted.size && read_log(path, &found) &&
        slice_equals(text_of(&found), text_of(&warning->posted)))
        slot_write(path, text_of(&warning->displaced), NULL);
    warning->posted.size = 0;
}

static void withdraw_from_folder(struct warning *warning, const char *path)
{
    if (warning->saved_name[0])
        folder_remove(path, warning->saved_name);
    warning->saved_name[0] = '\0';
}

static void post_in_folder(struct warning *warning, const struct report *report)
{
    const struct settings *settings = warning->publisher->settings;
    AUTO_BUFFER struct buffer json = {0};
    report_write_json(&json, report);
    AUTO_SAVED_FILE struct saved_file file = SAVED_FILE_NONE;
    if (!publish_save(report, buffer_slice(&json), settings->save_path, settings->save_limit, &file,
                      NULL))
        return;
    withdraw_from_folder(warning, settings->save_path);
    memcpy(warning->saved_name, file.name, sizeof file.name);
}

void warning_post(struct warning *warning, struct report *report)
{
    const struct settings *settings = warning->publisher->settings;
    deployment_complete(&report->deployment, &warning->publisher->receivers.deployment,
                        &report->arena);
    publish_prepare(settings, report);
    warning->stands = true;
    if (settings->termination_path && !warning->publisher->termination)
        post_in_log(warning, report, settings->termination_path);
    if (settings->save_path)
        post_in_folder(warning, report);
}

bool warning_stands(const struct warning *warning)
{
    return warning->stands;
}

void warning_withdraw(struct warning *warning)
{
    if (!EXCHANGE(warning->stands, false))
        return;
    debug("memory", "the warning is taken back");
    withdraw_from_log(warning, warning->publisher->settings->termination_path);
    withdraw_from_folder(warning, warning->publisher->settings->save_path);
}
