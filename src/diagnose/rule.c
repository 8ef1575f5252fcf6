#include "diagnose/rule.h"

bool conclude(struct inquiry *inquiry, enum cause cause, enum confidence confidence,
              const char *summary, ...)
{
    struct diagnosis *diagnosis = &inquiry->report->diagnosis;
    diagnosis->cause = cause;
    diagnosis->confidence = confidence;

    va_list arguments;
    va_start(arguments, summary);
    diagnosis->summary = arena_vformat(&inquiry->report->arena, summary, arguments);
    va_end(arguments);
    return true;
}

__attribute__((format(printf, 4, 0))) static void insert_sentence(struct report *report,
                                                                  string_list *list, size_t index,
                                                                  const char *format,
                                                                  va_list arguments)
{
    const char *sentence = arena_vformat(&report->arena, format, arguments);
    vector_for_each (known, list)
        if (string_equals(*known, sentence))
            return;
    *vector_insert(&report->arena, list, index) = sentence;
}

void add_evidence(struct inquiry *inquiry, const char *format, ...)
{
    string_list *evidence = &inquiry->report->diagnosis.evidence;
    va_list arguments;
    va_start(arguments, format);
    insert_sentence(inquiry->report, evidence, evidence->count, format, arguments);
    va_end(arguments);
}

void add_next_step(struct inquiry *inquiry, const char *format, ...)
{
    string_list *steps = &inquiry->report->diagnosis.next_steps;
    va_list arguments;
    va_start(arguments, format);
    insert_sentence(inquiry->report, steps, steps->count, format, arguments);
    va_end(arguments);
}

void add_first_step(struct inquiry *inquiry, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    insert_sentence(inquiry->report, &inquiry->report->diagnosis.next_steps, 0, format, arguments);
    va_end(arguments);
}

const char *find_message(const struct inquiry *inquiry, enum message_origin origin,
                         const char *const *words)
{
    vector_for_each (message, &inquiry->report->messages)
        if ((origin == MESSAGE_UNKNOWN || message->origin == origin) &&
            slice_contains_any(slice_of(message->text), words))
            return message->text;
    return NULL;
}

const struct frame *find_frame(const struct inquiry *inquiry, const char *const *functions)
{
    vector_for_each (frame, &inquiry->thread->frames)
        if (!frame->handler && slice_is_any(slice_of(frame->function), functions))
            return frame;
    return NULL;
}
