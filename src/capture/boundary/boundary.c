#include "capture/boundary/boundary.h"

#include "base/stage.h"
#include "capture/state.h"

enum { MOST_CLEARANCES = 64 };

static void record_clearance(struct capture *capture, const struct target_thread *thread)
{
    struct report *report = capture->report;
    runtimes_for_each (runtime, capture, clearance) {
        enum clearance clearance = runtime->hooks->clearance(runtime->state, thread);
        if (clearance && report->boundary.clearances.count < MOST_CLEARANCES)
            *vector_push(&report->arena, &report->boundary.clearances) = (struct thread_clearance){
                .thread = thread->id, .runtime = runtime->name, .clearance = clearance};
    }
}

/* A thread that breaks a runtime's rules often brings down another, so all that ran are asked. */
static void record_clearances(struct capture *capture, const struct target_thread *failing)
{
    record_clearance(capture, failing);
    vector_for_each (thread, &capture->target->threads)
        if (thread->running && thread->id != failing->id)
            record_clearance(capture, thread);
}

void boundary_examine(struct capture *capture)
{
    const struct stack *stack = &capture->crashed.stack;
    if (capture->crashed.handler_frames >= stack->frames.count)
        return;
    stage_enter("boundary");
    struct crash crash = {
        .target = capture->target,
        .report = capture->report,
        .stack = stack,
        .top = stack->frames.items + capture->crashed.handler_frames,
        .end = stack->frames.items + stack->frames.count,
        .registers = capture->crashed.registers,
    };
    AUTO_VECTOR address_list operands = crash_find_operands(&crash);
    crash.operands = operands;
    runtimes_for_each (runtime, capture, dying_object)
        crash.dying_object = runtime->hooks->dying_object(&crash);
    fatal_error_examine(&crash);
    overwritten_examine(&crash);
    symbols_examine(&crash);
    places_examine(&crash);
    callback_examine(&crash);
    handler_examine(&crash);
    pointer_examine(&crash);
    tail_call_examine(&crash);
    record_clearances(capture, stack->thread);
    runtimes_for_each (runtime, capture, examine_crash)
        runtime->hooks->examine_crash(runtime->state, &crash);
}
