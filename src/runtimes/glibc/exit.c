#include "runtimes/glibc/exit.h"

#include "target/libc.h"

enum { BLOCK_ENTRIES = 32, DEEPEST_DESTRUCTOR = 32 };

/* struct exit_function_list. An entry is marked as done and counted off before it is run. */
struct exit_block {
    uint64_t next, count;
    struct {
        uint64_t is_due, function, object, owner;
    } entries[BLOCK_ENTRIES];
};

static uint64_t object_in_block(struct target *target, uint64_t address)
{
    struct exit_block block;
    if (!target_read(target, address, &block, sizeof block) || block.count >= BLOCK_ENTRIES)
        return 0;
    const typeof(*block.entries) *current = &block.entries[block.count];
    return !current->is_due && target_module_at(target, current->owner) &&
                   target_module_at(target, current->object)
               ? current->object
               : 0;
}

/* The list has no exported name, but the function under exit() has it or its head in a register. */
uint64_t glibc_dying_object(const struct crash *crash)
{
    struct target *target = crash->target;
    const struct native_frame *frame = crash->top;
    while (frame + 1 < crash->end && frame < crash->top + DEEPEST_DESTRUCTOR &&
           !string_equals(native_frame_symbol(frame + 1), "exit"))
        frame++;
    const struct registers *registers = crash_registers(crash, frame);
    if (frame + 1 == crash->end || !registers || frame->module != target_libc_module(target) ||
        !string_equals(native_frame_symbol(frame + 1), "exit"))
        return 0;
    for (int number = 0; number < registers->cpu->register_count; number++) {
        uint64_t value = registers_get(registers, number);
        uint64_t object =
            object_in_block(target, value) ?: object_in_block(target, target_u64(target, value));
        if (object)
            return object;
    }
    return 0;
}
