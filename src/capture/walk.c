/* Unwinds a native stack. For each frame it takes the most trustworthy way that finds a caller. */
#include "capture/state.h"
#include "target/libc.h"
#include "unwind/guess.h"
#include "unwind/instructions.h"
#include "unwind/step.h"

enum {
    FRAME_LIMIT = 2 * 1000 * 1000,
    STACK_SWITCH_LIMIT = 32,
    MOST_REGISTER_SETS = 96,
};

struct walk {
    struct capture *capture;
    struct target *target;
    struct stack *stack;
    /* The frame that was found last. */
    struct registers registers;
    enum found_by found_by;
    const struct target_module *libc; /* once a frame without CFI has needed it */
};

struct target_module *walk_find_module(struct capture *capture, uint64_t address)
{
    struct target_module *module = target_module_at(capture->target, address);
    runtimes_for_each (runtime, capture, find_object)
        if (!module && target_is_code(capture->target, address))
            module = runtime->hooks->find_object(runtime->state, address);
    return module;
}

static bool is_claimed(struct capture *capture, uint64_t address)
{
    runtimes_for_each (runtime, capture, claims)
        if (runtime->hooks->claims(runtime->state, address))
            return true;
    return false;
}

static struct native_frame *push_frame(struct walk *walk)
{
    struct native_frame *frame = vector_push(NULL, &walk->stack->frames);
    *frame = (struct native_frame){
        .pc = registers_pc(&walk->registers),
        .sp = registers_sp(&walk->registers),
        .fp = registers_fp(&walk->registers),
        .found_by = walk->found_by,
        .interrupted = walk->found_by == FOUND_BY_CONTEXT,
    };
    frame->trampoline = frame->interrupted ? unwind_is_trampoline(walk->target, frame->pc)
                                           : unwind_returns_to_trampoline(walk->target, frame->pc);
    if (!is_claimed(walk->capture, native_frame_address(frame)))
        frame->module = walk_find_module(walk->capture, native_frame_address(frame));
    if (walk->stack->thread && walk->stack->registers.count < MOST_REGISTER_SETS)
        vector_append(NULL, &walk->stack->registers, walk->registers);
    if (frame->interrupted || walk->stack->frames.count == 1) {
        struct registers *copy = arena_new(&walk->capture->arena, struct registers);
        *copy = walk->registers;
        frame->registers = copy;
    }
    return frame;
}

static bool move_to(struct walk *walk, const struct registers *caller, enum found_by found_by)
{
    walk->registers = *caller;
    walk->found_by = found_by;
    return true;
}

static bool step_by_runtime(struct walk *walk)
{
    runtimes_for_each (runtime, walk->capture, step) {
        struct registers caller = walk->registers;
        if (runtime->hooks->step(runtime->state, walk->stack, &caller) &&
            (registers_pc(&caller) == 0 || target_is_code(walk->target, registers_pc(&caller))))
            return move_to(walk, &caller, FOUND_BY_RUNTIME);
    }
    return false;
}

/* Takes the nearest frame that a scan or a runtime can vouch for. */
static bool recover(struct walk *walk, uint64_t callee)
{
    struct registers scanned = walk->registers;
    bool found = guess_by_scan(walk->target, callee, &scanned);
    runtimes_for_each (runtime, walk->capture, recover) {
        struct registers known = walk->registers;
        if (runtime->hooks->recover(runtime->state, walk->stack, &known) &&
            (!found || registers_sp(&known) <= registers_sp(&scanned)))
            return move_to(walk, &known, FOUND_BY_RUNTIME);
    }
    return found && move_to(walk, &scanned, FOUND_BY_SCAN);
}

/* Whether a return, and not a call or a jump, has led to a pc where there is no code. */
static bool was_returned_to(const struct walk *walk, const struct native_frame *frame)
{
    enum { TAG_BITS = 16 }; /* a signature or a tag in them may have been changed on the way */
    int link = walk->target->cpu->link;
    if (link >= 0)
        return registers_have(&walk->registers, link) &&
               (registers_get(&walk->registers, link) ^ frame->pc) << TAG_BITS == 0;
    uint64_t popped;
    return target_read(walk->target, frame->sp - sizeof popped, &popped, sizeof popped) &&
           popped == frame->pc;
}

static bool is_in_libc(struct walk *walk, const struct native_frame *frame)
{
    if (frame->module && !walk->libc)
        walk->libc = target_libc_module(walk->target);
    return frame->module && frame->module == walk->libc;
}

static bool step_without_cfi(struct walk *walk, const struct native_frame *frame)
{
    struct registers caller = walk->registers;
    if (target_is_code(walk->target, frame->pc)) {
        /* Other code without CFI, as V8's, may have frames whose size differs from call to call. */
        if (is_in_libc(walk, frame) && instructions_step(walk->target, frame->interrupted, &caller))
            return move_to(walk, &caller, FOUND_BY_INSTRUCTIONS);
        if (frame->interrupted && guess_at_entry(walk->target, frame->pc, &caller))
            return move_to(walk, &caller, FOUND_BY_SCAN);
        if (guess_by_frame_pointer(walk->target, frame->pc, &caller))
            return move_to(walk, &caller, FOUND_BY_FRAME_POINTER);
        return recover(walk, frame->pc);
    }
    /* A call through a bad pointer has made no frame yet, as at any function's entry. */
    if (guess_at_entry(walk->target, 0, &caller))
        return move_to(walk, &caller, FOUND_BY_CFI);
    walk->stack->damaged |= was_returned_to(walk, frame);
    return recover(walk, 0);
}

/* Coroutines mark their outermost frame with a return address of 0, and lie next to each other. */
static bool on_own_stack(const struct walk *walk, uint64_t sp)
{
    const struct target_mapping *mapping = target_mapping_at(walk->target, sp);
    const struct target_thread *thread = walk->stack->thread;
    return mapping && thread &&
           (string_equals(mapping->path, "[stack]") ||
            mapping == target_mapping_at(walk->target, thread->thread_pointer));
}

static bool step_past_bad_return(struct walk *walk, const struct native_frame *frame, uint64_t pc)
{
    bool recovered = (pc != 0 || on_own_stack(walk, frame->sp)) && recover(walk, 0);
    walk->stack->complete = pc == 0 && !recovered;
    walk->stack->damaged |= !walk->stack->complete && frame->module && !frame->module->generated &&
                            frame->found_by != FOUND_BY_SCAN &&
                            frame->found_by != FOUND_BY_FRAME_POINTER;
    return recovered;
}

/* The CFI failed: the frame pointer is not known, or was overwritten, or the memory is missing. */
static bool step_past_failure(struct walk *walk, const struct native_frame *frame)
{
    uint8_t byte;
    if (!registers_have(&walk->registers, walk->target->cpu->fp))
        return recover(walk, frame->pc);
    walk->stack->damaged |= target_read(walk->target, frame->sp, &byte, sizeof byte) &&
                            !target_mapping_at(walk->target, frame->fp);
    return recover(walk, 0);
}

/*
 * makecontext() and its kin plant the start of a function as a coroutine's return address. No call
 * precedes that, and what lies further out on the stack is not a caller.
 */
static bool is_coroutine_base(const struct walk *walk, const struct native_frame *frame)
{
    return frame->found_by == FOUND_BY_CFI && frame->module && frame->module->file &&
           !frame->module->generated && !on_own_stack(walk, frame->sp) &&
           !guess_is_return_address(walk->target, frame->pc, 0);
}

static bool find_caller(struct walk *walk, const struct native_frame *frame)
{
    if (!frame->module && !frame->trampoline && step_by_runtime(walk)) {
        walk->stack->complete = registers_pc(&walk->registers) == 0;
        return !walk->stack->complete;
    }
    struct registers caller = walk->registers;
    enum unwind_result result =
        frame->trampoline ? unwind_step_over_trampoline(walk->target, &caller)
                          : unwind_step(walk->target, native_frame_address(frame), &caller);
    if (result == UNWIND_STEPPED && target_is_code(walk->target, registers_pc(&caller)))
        return move_to(walk, &caller, FOUND_BY_CFI);
    if (result == UNWIND_SIGNAL_FRAME)
        return move_to(walk, &caller, FOUND_BY_CONTEXT);

    walk->stack->complete = result == UNWIND_OUTERMOST || is_coroutine_base(walk, frame);
    if (walk->stack->complete)
        return false;
    if (result == UNWIND_STEPPED)
        return step_past_bad_return(walk, frame, registers_pc(&caller));
    return result == UNWIND_NO_CFI ? step_without_cfi(walk, frame) : step_past_failure(walk, frame);
}

/* A handler may run on a stack of its own, so a trampoline always ends a run of frames. */
static void mark_runs(struct stack *stack)
{
    size_t run_end = stack->frames.count;
    for (size_t i = stack->frames.count; i-- > 0;) {
        struct native_frame *frame = &stack->frames.items[i];
        if (frame->end == 0)
            run_end = i + 1;
        frame->run_end = (uint32_t)run_end;
    }
}

void walk_stack(struct capture *capture, struct stack *stack, const struct registers *registers)
{
    struct walk walk = {
        .capture = capture,
        .target = capture->target,
        .stack = stack,
        .registers = *registers,
        .found_by = stack->thread ? FOUND_BY_CONTEXT : FOUND_BY_RUNTIME,
    };
    if (!registers_have(registers, capture->target->cpu->pc))
        return;
    /* Every step that does not move outwards is counted, so no garbage can make a loop. */
    for (unsigned switches = 0;
         switches < STACK_SWITCH_LIMIT && stack->frames.count < FRAME_LIMIT;) {
        struct native_frame *frame = push_frame(&walk);
        if (target_is_32_bit(walk.target) || !find_caller(&walk, frame))
            break;
        uint64_t sp = registers_sp(&walk.registers);
        if (sp == frame->sp && registers_pc(&walk.registers) == frame->pc)
            break;
        switches += sp <= frame->sp;
        if (sp >= frame->sp && !frame->trampoline)
            frame->end = sp;
    }
    if (stack->frames.count > 0)
        vector_last(&stack->frames)->end = 0;
    mark_runs(stack);
}

void stack_free(struct stack *stack)
{
    vector_free(&stack->frames);
    vector_free(&stack->attached);
    vector_free(&stack->registers);
}
