/* The verdict in a few lines, for `kubectl describe pod`. */
#include "base/text.h"
#include "names/roles.h"
#include "output/events/event.h"

#include <inttypes.h>

enum { LINE_LIMIT = 240, FRAMES_SHOWN = 3 };

#define ELLIPSIS "..."

/* Lines come in the order of their worth, and one that no longer fits is left out. */
PRINTF_LIKE(2) static void add_line(struct buffer *message, const char *format, ...)
{
    AUTO_BUFFER struct buffer raw = {0}, line = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&raw, format, arguments);
    va_end(arguments);

    text_add_escaped(&line, buffer_slice(&raw));
    if (line.size > LINE_LIMIT) {
        buffer_truncate(&line, utf8_head(buffer_slice(&line), LINE_LIMIT - strlen(ELLIPSIS)).size);
        buffer_add(&line, ELLIPSIS);
    }
    if (line.size > 0 && message->size + line.size < TERMINATION_MESSAGE_LIMIT)
        buffer_format(message, "%s\n", line.data);
}

static void add_identity(struct buffer *message, const struct report *report)
{
    AUTO_BUFFER struct buffer line = {0};
    buffer_add(&line, event_program(report) ?: "a process");
    if (report->process.pid)
        buffer_format(&line, " (pid %" PRId64 ")", report->process.pid);
    const char *event = report->signal.name ?: kind_name(report->kind);
    const char *cause = cause_name(report->diagnosis.cause);
    if (!string_equals(event, cause))
        buffer_format(&line, ", %s", event);
    buffer_format(&line, ", %s", cause);
    if (report->fingerprint)
        buffer_format(&line, ", fingerprint %s", report->fingerprint);
    add_line(message, "%s", line.data);
}

static void add_users_frames(struct buffer *message, const struct thread *thread)
{
    size_t shown = 0;
    vector_for_each (frame, &thread->frames) {
        if (frame->handler || frame_is_platform(frame) || ++shown > FRAMES_SHOWN)
            continue;
        AUTO_BUFFER struct buffer line = {0};
        event_add_frame(&line, frame);
        add_line(message, "  at %s", line.data);
    }
}

void termination_add_message(struct buffer *out, const struct report *report)
{
    const struct diagnosis *diagnosis = &report->diagnosis;
    const struct thread *thread = event_thread(report);
    AUTO_BUFFER struct buffer message = {0};

    add_line(&message, "%s%s (%s)", report->warning ? "Warning: " : "",
             diagnosis->title ?: event_type(report), confidence_name(diagnosis->confidence));
    add_line(&message, "%s", diagnosis->summary ?: "");
    add_identity(&message, report);
    if (thread)
        add_users_frames(&message, thread);
    if (diagnosis->next_steps.count > 0)
        add_line(&message, "Next: %s", diagnosis->next_steps.items[0]);
    vector_for_each (evidence, &diagnosis->evidence)
        add_line(&message, "%s", *evidence);
    buffer_add_slice(out, buffer_slice(&message));
}
