#include "runtimes/musl/code.h"

#include "target/libc.h"

static bool is_static(const struct target *target)
{
    return target_libc_module(target) == target->modules.items[0];
}

/* Not by .debug_frame, which musl has too if it was built with debug information. */
static bool program_has_cfi_at(const struct target *target, uint64_t address)
{
    const struct target_module *program = target->modules.items[0];
    return module_has_eh_frame_at(program->file, address - program->bias);
}

bool musl_has_code_at(struct target *target, uint64_t address)
{
    return target_module_at(target, address) == target_libc_module(target) &&
           (!is_static(target) || !program_has_cfi_at(target, address));
}

size_t musl_frames_end(struct target *target, const struct stack *stack, size_t first)
{
    size_t end = first;
    while (end < stack->frames.count && !stack->frames.items[end].trampoline &&
           musl_has_code_at(target, native_frame_address(&stack->frames.items[end])))
        end++;
    return end;
}

static bool is_in_program(const struct target *target, const struct frame *frame)
{
    return frame->address.known && !frame_is_managed(frame) &&
           target_module_at(target, frame->address.value) == target->modules.items[0];
}

static bool is_without_cfi(struct target *target, const struct frame *frame)
{
    return !program_has_cfi_at(target, frame->address.value - !frame->interrupted);
}

/* A stack without any CFI may be of a program that was built like musl, and is left alone. */
void musl_mark_frames(struct target *target, struct thread *thread)
{
    if (!is_static(target))
        return;
    bool has_cfi = false;
    vector_for_each (frame, &thread->frames)
        has_cfi |= is_in_program(target, frame) && !is_without_cfi(target, frame);
    vector_for_each (frame, &thread->frames)
        if (has_cfi && is_in_program(target, frame) && is_without_cfi(target, frame))
            frame->archive = "libc.a";
}
