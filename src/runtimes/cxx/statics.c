/*
 * The compiler puts an initializer between calls of __cxa_guard_acquire and __cxa_guard_release.
 * The guard records no owner, so the owner is the thread that has the second call ahead of it.
 */
#include "runtimes/cxx/statics.h"

#include "base/debug.h"
#include "names/names.h"

#include <inttypes.h>

enum { WAIT_DEPTH = 3, INSTRUCTIONS_AHEAD = 64, STACK_SEARCH_SIZE = 64 * KIB };

static size_t find_acquire(const struct stack *stack)
{
    return stack_find_symbol(stack, 0, WAIT_DEPTH, WORDS("__cxa_guard_acquire"));
}

static uint64_t awaited_guard(const struct stack *stack)
{
    const struct syscall *call = &stack->thread->syscall;
    if (!string_equals(call->name, "futex") || stack->frames.count == 0 ||
        !string_equals(native_frame_symbol(stack->frames.items), "syscall"))
        return 0;
    return find_acquire(stack) < stack->frames.count ? call->arguments[0] : 0;
}

/* Code that has yet to reach the variable reads the guard before it takes the guard's address. */
static bool will_release(struct target *target, uint64_t pc, uint64_t guard)
{
    for (int seen = 0; seen < INSTRUCTIONS_AHEAD; seen++) {
        struct registers registers = {.cpu = target->cpu};
        registers_set(&registers, target->cpu->pc, pc);
        struct instruction instruction;
        uint8_t code[INSTRUCTION_LIMIT];
        if (!target_instruction(target, &registers, 0, code, &instruction) ||
            instruction.kind == INSTRUCTION_RETURN)
            break;
        if (instruction.has_address && instruction.address == guard)
            return instruction.access == ACCESS_UNKNOWN;
        pc += instruction.length;
    }
    return false;
}

typedef bool initializer_test(struct target *target, const struct stack *stack, uint64_t guard);

static bool has_release_ahead(struct target *target, const struct stack *stack, uint64_t guard)
{
    size_t first = awaited_guard(stack) == guard ? find_acquire(stack) + 2 : 1;
    for (size_t i = first; i < stack->frames.count; i++)
        if (will_release(target, stack->frames.items[i].pc, guard))
            return true;
    return false;
}

/* Optimized code keeps the address in a register for that call, and callees save that in turn. */
static bool keeps_address(struct target *target, const struct stack *stack, uint64_t guard)
{
    if (awaited_guard(stack) == guard || stack->frames.count == 0)
        return false;
    for (int number = 0; number < target->cpu->register_count; number++)
        if (target->cpu->callee_saved >> number & 1 &&
            registers_get(&stack->thread->registers, number) == guard)
            return true;
    uint64_t start = stack->frames.items[0].sp;
    uint64_t end = MIN(vector_last(&stack->frames)->sp, start + STACK_SEARCH_SIZE);
    for (uint64_t slot = start; slot < end; slot += sizeof slot)
        if (target_u64(target, slot) == guard)
            return true;
    return false;
}

/* The one thread that passes the test, or NULL. */
static const struct stack *find_initializer(const struct workspace *workspace, uint64_t guard,
                                            initializer_test *test)
{
    const struct stack *found = NULL;
    for (size_t i = 0; i < workspace->stack_count; i++) {
        if (!test(workspace->target, &workspace->stacks[i], guard))
            continue;
        if (found)
            return NULL;
        found = &workspace->stacks[i];
    }
    return found;
}

static int64_t find_owner(const struct workspace *workspace, uint64_t guard)
{
    const struct stack *owner = find_initializer(workspace, guard, has_release_ahead)
                                    ?: find_initializer(workspace, guard, keeps_address);
    debug("owner", "the static of guard %#" PRIx64 " %s", guard,
          owner ? "is taken to be initialized by the one thread that is past its guard"
                : "gets no owner: not just one thread is past its guard");
    return owner ? owner->thread->id : 0;
}

/* A guard's symbol is the variable's, with GV after the _Z. */
static const char *name_variable(const struct workspace *workspace, uint64_t guard)
{
    struct arena *arena = &workspace->report->arena;
    struct slice symbol = slice_of(target_symbol_at(workspace->target, guard, NULL));
    if (!slice_skip(&symbol, "_ZGV"))
        return NULL;
    return name_native(arena, slice_of(arena_format(arena, "_Z%s", symbol.data)));
}

struct lock static_guard_wait(const struct workspace *workspace, const struct stack *stack,
                              struct map *owners)
{
    uint64_t guard = awaited_guard(stack);
    if (!guard)
        return (struct lock){0};
    bool added;
    struct map_entry *owner = map_insert(owners, guard, &added);
    if (added)
        owner->index = (size_t)find_owner(workspace, guard);

    struct lock lock = lock_new(&workspace->report->arena, WAIT_ONCE, "static initializer", guard);
    lock.name = name_variable(workspace, guard);
    lock.owner.id = (int64_t)owner->index;
    lock.basis = lock.owner.id ? BASIS_INFERRED : BASIS_READ;
    return lock;
}
