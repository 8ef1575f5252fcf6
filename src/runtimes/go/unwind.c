#include "runtimes/go/unwind.h"

#include "runtimes/go/frames.h"
#include "runtimes/go/goroutines.h"

/* A goroutine's stack overflows at 1 GB, which is tens of millions of frames. */
enum { FRAME_LIMIT = 100 * 1000 };

static bool end_here(struct registers *registers)
{
    *registers = registers_make(registers->cpu, 0, 0, 0);
    return true;
}

static bool is_on_stack_of(struct go *go, uint64_t goroutine, uint64_t sp)
{
    return sp >= go_field(go, goroutine, stack_low) && sp < go_field(go, goroutine, stack_high);
}

/* Each callback saves where the one before it left the thread's stack. */
static uint64_t callback_sp(struct go *go, const struct stack *stack)
{
    uint64_t sp = go_field(go, go_field(go, machine_of(go, stack), system_goroutine), saved_sp);
    const struct native_frame *last = vector_last(&stack->frames);
    for (const struct native_frame *frame = stack->frames.items; frame < last; frame++)
        if (frame->pc == last->pc)
            sp = go_word(go, sp, go->port->earlier_callback);
    return sp;
}

/* A call into C that was on no goroutine's stack gives 0. */
static uint64_t call_sp(struct go *go, uint64_t goroutine, uint64_t sp)
{
    array_for_each (crossing, go->port->crossings)
        if (goroutine && go_word(go, sp, crossing->goroutine) == goroutine)
            return go_field(go, goroutine, stack_high) - go_word(go, sp, crossing->depth);
    return 0;
}

/* The stack pointer that the function's frame size goes with; 0 if that is lost. */
static uint64_t own_sp(struct go *go, const struct stack *stack, const struct go_function *function)
{
    const struct native_frame *frame = vector_last(&stack->frames);
    uint64_t goroutine = goroutine_of(go, stack);
    bool on_goroutine = is_on_stack_of(go, goroutine, frame->sp);
    if (string_equals(function->name, "runtime.cgocallback"))
        return on_goroutine ? callback_sp(go, stack) : frame->sp;
    if (!function->switches || on_goroutine)
        return frame->sp;
    if (string_equals(function->name, "runtime.asmcgocall") && !frame->interrupted)
        return call_sp(go, goroutine, frame->sp);
    if (string_equals(function->name, "runtime.systemstack"))
        return go_field(go, goroutine, saved_sp);
    return 0;
}

/* These never return: the scheduler goes on with the goroutine from what it saved. */
static bool leave_scheduler(struct go *go, const struct stack *stack, struct registers *registers)
{
    *registers = goroutine_saved_registers(go, goroutine_of(go, stack));
    return true;
}

bool go_step(struct go *go, const struct stack *stack, struct registers *registers)
{
    const struct native_frame *frame = vector_last(&stack->frames);
    struct go_function function;
    uint64_t address;
    if (!go_frame_function(go, stack, stack->frames.count - 1, &function, &address))
        return false;
    if (function.outermost && !string_equals(function.name, "runtime.sigtramp"))
        return end_here(registers);
    if (stack->frames.count >= FRAME_LIMIT) {
        report_add_note(go->workspace->report, "A goroutine's stack is cut after %d frames.",
                        FRAME_LIMIT);
        return end_here(registers);
    }
    if (string_is_any(function.name, "runtime.morestack", "runtime.mcall") && !frame->interrupted)
        return leave_scheduler(go, stack, registers);

    uint64_t sp = own_sp(go, stack, &function);
    int64_t size = go_frame_size(&go->table, &function, address);
    if (sp == 0 || size < 0)
        return false;
    struct registers caller = go->port->caller(go->target, frame, function.name, sp, (uint64_t)size,
                                               registers_get(registers, registers->cpu->link));
    if (registers_pc(&caller) == 0)
        return false;
    *registers = caller;
    return true;
}
