#include "output/events/event.h"

#include "base/clock.h"
#include "base/hash.h"

#include <inttypes.h>
#include <stdio.h>

struct event event_of(const struct report *report, struct slice json)
{
    struct event event = {
        .report = report,
        .json = json,
        .thread = event_thread(report),
        .deployment = report->deployment,
    };
    event.deployment.service = report->deployment.service ?: event_program(report);
    uint64_t high = hash_slice(HASH_START, json);
    snprintf(event.id, sizeof event.id, "%016" PRIx64 "%016" PRIx64, high, hash_slice(high, json));
    if (!report->time || !clock_parse(report->time, &event.time_ms) || event.time_ms < 0)
        event.time_ms = clock_epoch_ms();
    return event;
}

enum event_level event_level(const struct report *report)
{
    if (report->warning)
        return LEVEL_WARNING;
    if (report->kind == KIND_CRASH || report->kind == KIND_OUT_OF_MEMORY)
        return LEVEL_FATAL;
    return report->kind == KIND_DUMP ? LEVEL_INFO : LEVEL_ERROR;
}

const struct thread *event_thread(const struct report *report)
{
    /* A saved report that is sent as it is has only the id. */
    const struct diagnosis *diagnosis = &report->diagnosis;
    const struct thread *subject =
        diagnosis->subject ?: report_find_thread(report, diagnosis->thread);
    const struct thread *failing = report_failing_thread(report);
    if (subject || failing)
        return subject ?: failing;
    vector_for_each (thread, &report->threads)
        if (thread->frames.count > 0)
            return thread;
    return NULL;
}

const char *event_program(const struct report *report)
{
    const struct process *process = &report->process;
    const char *first = process->command.count > 0 ? process->command.items[0] : NULL;
    return path_basename(process->executable ?: first ?: process->name);
}

const char *event_type(const struct report *report)
{
    enum cause cause = report->diagnosis.cause;
    if (cause == CAUSE_UNCAUGHT_EXCEPTION && report->exception.type)
        return report->exception.type;
    return cause == CAUSE_UNKNOWN && report->signal.name ? report->signal.name : cause_title(cause);
}

void event_add_frame(struct buffer *out, const struct frame *frame)
{
    buffer_add(out, frame->function ?: "??");
    if (frame->file && frame->line)
        buffer_format(out, " (%s:%" PRId64 ")", path_basename(frame->file), frame->line);
    else if (frame->module && frame->module_offset.known)
        buffer_format(out, " (%s+0x%" PRIx64 ")", path_basename(frame->module),
                      frame->module_offset.value);
    else if (frame->file || frame->module)
        buffer_format(out, " (%s)", path_basename(frame->file ?: frame->module));
    else if (!frame->function && frame->address.known)
        buffer_format(out, " (0x%" PRIx64 ")", frame->address.value);
}

bool event_omits_frame(size_t index, size_t count, size_t limit)
{
    size_t outermost = limit / 4;
    return count > limit && index >= limit - outermost && index < count - outermost;
}
