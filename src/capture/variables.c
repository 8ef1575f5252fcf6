/* Keeps what the variables of native frames need while the process is held, and reads them after.
 */
#include "base/stage.h"
#include "capture/state.h"
#include "names/roles.h"

enum {
    RED_ZONE = 128,        /* below the stack pointer, which a function that calls none may use */
    STACK_ARGUMENTS = 128, /* above the frame */
    LARGEST_COPY = 16 * KIB,
    MOST_KEPT_BYTES = 8 * MIB,
};

static bool is_users(const struct native_frame *frame)
{
    return frame->module && !frame->module->generated &&
           module_role(frame->module->path) == ROLE_USER;
}

static void copy_frame(struct capture *capture, const struct native_frame *frame,
                       struct activation *activation)
{
    uint64_t start = frame->sp - RED_ZONE, size = frame->end + STACK_ARGUMENTS - start;
    if (size > LARGEST_COPY || !is_users(frame))
        return;
    char *copy = arena_array(&capture->arena, size, 1);
    if (target_read(capture->target, start, copy, size)) {
        activation->copy_start = start;
        activation->copy = (struct slice){copy, size};
    }
}

void variables_keep(struct capture *capture, const struct stack *stack, bool failing)
{
    activation_list *activations = vector_push(&capture->arena, &capture->activations);
    size_t count = stack->registers.count;
    while (count > 0 && !is_users(&stack->frames.items[count - 1]))
        count--;
    if (!failing && (!capture->workspace.locals || capture->arena.total > MOST_KEPT_BYTES))
        return;

    activations->items = arena_array(&capture->arena, count + 1, sizeof *activations->items);
    activations->count = activations->capacity = count;
    for (size_t i = 0; i < count; i++) {
        const struct native_frame *frame = &stack->frames.items[i];
        bool has_caller = i + 1 < stack->frames.count && frame[1].found_by == FOUND_BY_CFI;
        activations->items[i] = (struct activation){
            .registers = stack->registers.items[i],
            .address = native_frame_address(frame),
            .cfa = frame->end,
            .interrupted = frame->interrupted,
            .caller = has_caller && i + 1 < count ? &activations->items[i + 1] : NULL,
        };
        if (report_is_snapshot(capture->report) && capture->target->proc_id)
            copy_frame(capture, frame, &activations->items[i]);
    }
}

/* A thread that has slept since it was held has left its frames as they were. */
static bool may_have_moved(const struct capture *capture, const struct thread *thread)
{
    if (!report_is_snapshot(capture->report) || !capture->target->proc_id)
        return false;
    if (thread->movement.watched)
        return thread_motion(thread) != MOTION_STILL;
    return !thread->waits_for.kind || thread->waits_for.timed;
}

static void trace_pointer(struct capture *capture, struct debug_info *info,
                          const activation_list *activations, const struct thread *thread)
{
    vector_for_each (activation, activations) {
        if (activation->interrupted &&
            registers_pc(&activation->registers) == thread_program_counter(thread).value) {
            variables_trace_pointer(info, activation, capture->report);
            return;
        }
    }
}

void variables_record(struct capture *capture)
{
    stage_enter("variables");
    struct report *report = capture->report;
    AUTO_DEBUG_INFO struct debug_info *info =
        debug_info_open(capture->target, report, capture->options.full);
    for (size_t i = 0; i < capture->activations.count; i++) {
        struct thread *thread = &report->threads.items[i];
        activation_list *activations = &capture->activations.items[i];
        vector_for_each (activation, activations)
            activation->may_have_moved = may_have_moved(capture, thread);
        if (capture->workspace.locals)
            variables_add_arguments(info, activations, report, thread);
        if (thread->failing && !thread->stack_damaged)
            trace_pointer(capture, info, activations, thread);
    }
}
