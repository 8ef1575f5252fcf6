#include "logs/join/merge.h"

#include "logs/parse/stack.h"
#include "report/fields.h"

enum { MESSAGE_LIMIT = 32 };

static size_t field_size(const struct field *field)
{
    switch (field->type) {
    case FIELD_TEXT:
        return sizeof(const char *);
    case FIELD_FLAG:
        return sizeof(bool);
    case FIELD_INTEGER:
        return sizeof(int64_t);
    case FIELD_NUMBER:
    case FIELD_ADDRESS:
        return sizeof(struct number);
    case FIELD_CHOICE:
        return sizeof(int);
    default:
        return sizeof(any_vector);
    }
}

/* Copies each field that is known only in `from`. */
static void record_complete(const struct record *record, void *into, const void *from)
{
    record_for_each (field, record) {
        char *target = FIELD_IN(char, into, field);
        const char *source = FIELD_IN(const char, from, field);
        if (field->type == FIELD_RECORD)
            record_complete(field->record, target, source);
        else if (!field_is_known(field, into) && field_is_known(field, from))
            memcpy(target, source, field_size(field));
    }
}

static bool has_language(const struct thread *thread, enum language language)
{
    vector_for_each (frame, &thread->frames)
        if (frame->language == language)
            return true;
    return false;
}

static bool is_all_managed(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (!frame_is_managed(frame))
            return false;
    return thread->frames.count > 0;
}

/* No log shows how two pieces' stacks interleave, so the managed frames follow the native ones. */
static void stacks_merge(struct report *report, struct thread *into, struct thread *from)
{
    if (is_all_managed(into) && !has_language(from, into->frames.items[0].language))
        from->frames = EXCHANGE(into->frames, from->frames);
    if (is_all_managed(from) && !has_language(into, from->frames.items[0].language))
        vector_for_each (frame, &from->frames)
            log_add_frame(report, into, *frame);
}

/* Two pieces may each have a failing thread: a GPU kernel or a watchdog, and the program's own. */
static bool are_other_threads(const struct thread *a, const struct thread *b)
{
    return a->on_gpu != b->on_gpu || (string_equals(a->name, WATCHDOG_THREAD) && is_all_managed(b));
}

static void threads_merge(struct report *report, struct report *other)
{
    vector_for_each (thread, &other->threads) {
        struct thread *same = thread->failing ? report_failing_thread(report) : NULL;
        same = same ?: report_find_thread(report, thread->id);
        if (!same && thread->failing && report->threads.count == 1)
            same = report->threads.items;
        if (same && are_other_threads(same, thread)) {
            thread->failing = false;
            if (report->threads.count == 1)
                *log_add_thread(report) = *thread;
        } else if (same) {
            stacks_merge(report, same, thread);
            record_complete(&thread_record, same, thread);
        } else if (thread->frames.count == 0 || report->threads.count <= 1) {
            *log_add_thread(report) = *thread;
        }
    }
    other->threads.count = 0;
}

/* The signal is the fault that began the crash, and not an abort that came before or after it. */
static void signals_merge(struct report *earlier, struct report *later)
{
    if (!earlier->signal.name || !later->signal.name ||
        string_equals(earlier->signal.name, later->signal.name))
        return;
    if (string_equals(earlier->signal.name, "SIGABRT"))
        earlier->signal = later->signal;
    else
        later->signal = earlier->signal;
}

static void messages_merge(struct report *earlier, struct report *later)
{
    vector_for_each (message, &later->messages)
        if (earlier->messages.count < MESSAGE_LIMIT)
            report_add_message(earlier, message->origin, slice_of(message->text));
    later->messages = earlier->messages;
}

static void ranks_merge(struct report *earlier, struct report *later)
{
    vector_for_each (rank, &later->ranks) {
        struct rank_outcome *same = ranks_find(&earlier->ranks, rank->number.value);
        if (same)
            record_complete(&rank_outcome_record, same, rank);
        else if (earlier->ranks.count < RANK_OUTCOME_LIMIT)
            vector_append(&earlier->arena, &earlier->ranks, *rank);
    }
    later->ranks = earlier->ranks;
}

/* The first panic is the cause. A thread that panicked because of it adds nothing. */
static void panics_merge(const struct report *earlier, struct report *later)
{
    if (!panic_is_known(&earlier->panic))
        return;
    const struct thread *first = report_failing_thread(earlier);
    const struct thread *second = report_failing_thread(later);
    if (panic_is_known(&later->panic) && first && second &&
        !string_equals(first->name, second->name))
        later->threads.count = 0;
    later->panic = earlier->panic;
}

struct report *reports_merge(struct report *earlier, struct report *later, bool later_leads)
{
    struct report *report = later_leads ? later : earlier, *other = later_leads ? earlier : later;
    later->source.line = earlier->source.line = MIN(earlier->source.line, later->source.line);
    signals_merge(earlier, later);
    messages_merge(earlier, later);
    ranks_merge(earlier, later);
    if (earlier->defect.type && !later->defect.type)
        later->defect = earlier->defect;
    panics_merge(earlier, later);
    threads_merge(report, other);
    vector_for_each (runtime, &other->runtimes)
        report_add_runtime(report, runtime->name, slice_of(runtime->version));
    vector_for_each (note, &other->notes)
        report_add_note(report, "%s", *note);
    vector_for_each (detail, &other->details)
        if (!pairs_get(&report->details, detail->name))
            pairs_set(&report->arena, &report->details, slice_of(detail->name),
                      slice_of(detail->value));
    if (other->kind == KIND_OUT_OF_MEMORY ||
        (other->kind == KIND_HANG && report->kind == KIND_DUMP))
        report->kind = other->kind;

    record_complete(&report_record, report, other);
    arena_adopt(&report->arena, &other->arena);
    report_free(other);
    return report;
}
