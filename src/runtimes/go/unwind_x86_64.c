#include "runtimes/go/unwind.h"

#include "cpu/x86_64.h"
#include "runtimes/go/frames.h"
#include "runtimes/go/goroutines.h"

const struct cpu *const go_cpu = &cpu_x86_64;

/* A goroutine's stack overflows at 1 GB, which is tens of millions of frames. */
enum { WORD = sizeof(uint64_t), FRAME_LIMIT = 100 * 1000 };

static bool end_here(struct registers *registers)
{
    *registers = registers_make(go_cpu, 0, 0, 0);
    return true;
}

static bool is_on_stack_of(struct go *go, uint64_t goroutine, uint64_t sp)
{
    return sp >= go_field(go, goroutine, stack_low) && sp < go_field(go, goroutine, stack_high);
}

/* Each callback saves where the one before it left the thread's stack, in its frame's first word.
 */
static uint64_t callback_sp(struct go *go, const struct stack *stack)
{
    uint64_t sp = go_field(go, go_field(go, machine_of(go, stack), system_goroutine), saved_sp);
    const struct native_frame *last = vector_last(&stack->frames);
    for (const struct native_frame *frame = stack->frames.items; frame < last; frame++)
        if (frame->pc == last->pc)
            sp = go_word(go, sp, 0);
    return sp;
}

/*
 * A call into C saves its depth in the goroutine's stack, and then the goroutine. Go 1.20 leaves
 * room below them for Windows' arguments. A call that was on no goroutine's stack gives 0.
 */
static uint64_t call_sp(struct go *go, uint64_t goroutine, uint64_t sp)
{
    static const uint64_t offsets[] = {0, 40};
    array_for_each (offset, offsets)
        if (goroutine && go_word(go, sp, *offset + WORD) == goroutine)
            return go_field(go, goroutine, stack_high) - go_word(go, sp, *offset);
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
    uint64_t goroutine = goroutine_of(go, stack);
    *registers =
        registers_make(go_cpu, go_field(go, goroutine, saved_pc), go_field(go, goroutine, saved_sp),
                       go_field(go, goroutine, saved_fp));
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
    /* A function that has a frame keeps its caller's frame pointer at the top of it. */
    uint64_t return_slot = sp + (uint64_t)size;
    uint64_t fp = size > 0 ? go_word(go, return_slot - WORD, 0) : frame->fp;
    uint64_t pc = go_word(go, return_slot, 0);
    if (pc == 0)
        return false;
    *registers = registers_make(go_cpu, pc, return_slot + WORD, fp);
    return true;
}
