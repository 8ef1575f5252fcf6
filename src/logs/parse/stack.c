#include "logs/parse/stack.h"

#include "base/text.h"
#include "names/roles.h"

/* Handlers are shallow. An unnamed frame of libc further down is more likely a qsort(). */
enum { DEEPEST_TRAMPOLINE = 12, DEEPEST_HELPER = 8 };

struct thread *log_add_thread(struct report *report)
{
    struct thread *last = vector_last(&report->threads);
    if (report->threads.count < LOG_THREAD_LIMIT ||
        (last->failing && report->threads.count == LOG_THREAD_LIMIT))
        return report_add_thread(report);
    report_add_note(report, "The log has more than the limit of %s; the rest are left out.",
                    text_count(LOG_THREAD_LIMIT, "thread").text);
    *last = (struct thread){.frames = last->frames};
    last->frames.count = 0;
    return last;
}

static void drop_middle_frames(struct report *report, struct thread *thread)
{
    enum { FIRST = LOG_FRAME_LIMIT / 2, COUNT = LOG_FRAME_LIMIT / 4 };
    struct frame *frames = thread->frames.items;
    for (size_t i = FIRST; i < FIRST + COUNT; i++)
        frames[FIRST - 1].omitted_after += 1 + frames[i].omitted_after;
    vector_remove(&thread->frames, FIRST, COUNT);
    report_add_note(report, "A stack has more than the limit of %s; its middle is left out.",
                    text_count(LOG_FRAME_LIMIT, "frame").text);
}

struct frame *log_add_frame(struct report *report, struct thread *thread, struct frame frame)
{
    if (thread->frames.count >= LOG_FRAME_LIMIT)
        drop_middle_frames(report, thread);
    struct frame *added = report_add_frame(report, thread);
    *added = frame;
    added->found_by = frame.found_by ?: FOUND_BY_LOG;
    return added;
}

void log_add_heap_frame(struct report *report, struct heap_call *call, struct frame frame)
{
    struct thread caller = {.frames = call->frames};
    log_add_frame(report, &caller, frame);
    call->frames = caller.frames;
}

void log_reverse_frames(struct thread *thread)
{
    struct frame *frames = thread->frames.items;
    for (size_t low = 0, high = thread->frames.count; low + 1 < high; low++, high--)
        frames[low] = EXCHANGE(frames[high - 1], frames[low]);
}

void log_mark_handler_through(struct thread *thread, size_t index)
{
    struct frame *frames = thread->frames.items;
    for (size_t i = 0; i <= index; i++)
        frames[i].handler = true;
    frames[index].trampoline = true;
    if (index + 1 < thread->frames.count)
        frames[index + 1].interrupted = true;
}

static bool is_helper(const struct frame *frame)
{
    return frame->function && !frame->handler && !frame_is_system(frame) &&
           !frame_is_abort_path(frame);
}

void log_mark_abort_helpers(struct thread *thread)
{
    struct frame *frames = thread->frames.items;
    size_t count = 0;
    while (count < MIN(thread->frames.count, DEEPEST_HELPER) && !frame_is_managed(&frames[count]))
        count++;
    while (count > 1 && (frames[count - 1].handler || !frame_is_abort_path(&frames[count - 1])))
        count--;
    size_t helpers = count > 0 ? count - 1 : 0;
    while (helpers > 0 && !is_helper(&frames[helpers - 1]))
        helpers--;
    for (size_t i = 0; i < helpers; i++)
        frames[i].handler = true;
}

static bool mark_before_program_counter(struct thread *thread)
{
    struct number counter = thread_program_counter(thread);
    for (size_t i = 0; counter.known && i < thread->frames.count; i++) {
        struct frame *frame = &thread->frames.items[i];
        if (!frame->address.known || frame->address.value != counter.value)
            continue;
        frame->interrupted = true;
        while (i > 0 && thread->frames.items[i - 1].inlined)
            i--;
        if (i > 0)
            log_mark_handler_through(thread, i - 1);
        return true;
    }
    return false;
}

/*
 * A trampoline is entered by a return to its first instruction, which is aligned. A true return
 * address seldom is.
 */
static bool could_be_trampoline(const struct frame *frame)
{
    const char *module = path_basename(frame->module);
    if (string_starts_with_any(module, "linux-vdso", "linux-gate", "[vdso]"))
        return true;
    return !frame->function && frame->address.value % 8 == 0 &&
           string_starts_with_any(module, "libc.so", "libc-", "libpthread");
}

void log_mark_handler(struct thread *thread)
{
    if (mark_before_program_counter(thread))
        return;
    thread_mark_handler(thread);
    vector_for_each (frame, &thread->frames)
        if (frame->trampoline)
            return;

    for (size_t i = 0; i + 1 < MIN(thread->frames.count, DEEPEST_TRAMPOLINE); i++) {
        const struct frame *frame = &thread->frames.items[i];
        if (frame_is_startup(frame + 1) || string_equals(frame->function, "main"))
            return;
        if (could_be_trampoline(frame)) {
            log_mark_handler_through(thread, i);
            return;
        }
    }
}
