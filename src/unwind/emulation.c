#include "unwind/emulation.h"

#include "base/hash.h"
#include "target/callee.h"

enum { WORD = sizeof(uint64_t), INSTRUCTION_BUDGET = 4000 };

static struct term constant(uint64_t value)
{
    return (struct term){TERM_SUM, NO_REGISTER, (int64_t)value};
}

static struct term plus(struct term term, uint64_t offset)
{
    if (offset == 0)
        return term;
    if (term.kind != TERM_SUM)
        return (struct term){0};
    term.offset = (int64_t)((uint64_t)term.offset + offset);
    return term;
}

struct path path_from_anything(const struct cpu *cpu, uint64_t pc)
{
    struct path path = {.pc = pc};
    for (int number = 0; number < cpu->register_count; number++)
        path.registers[number] = (struct term){TERM_SUM, number, 0};
    return path;
}

struct path path_from_registers(const struct registers *registers)
{
    struct path path = {.pc = registers_pc(registers)};
    for (int number = 0; number < REGISTER_LIMIT; number++)
        if (registers_have(registers, number))
            path.registers[number] = constant(registers->values[number]);
    return path;
}

static struct term sum_of(const struct path *path, const struct sum *sum)
{
    struct term base = sum->base == NO_REGISTER ? constant(0) : path->registers[sum->base];
    uint64_t offset = (uint64_t)sum->offset;
    if (sum->index != NO_REGISTER) {
        struct term index = path->registers[sum->index];
        if (!term_is_constant(index) || sum->scale == 0)
            return (struct term){0};
        offset += (uint64_t)index.offset * sum->scale;
    }
    return plus(base, offset);
}

static struct term load(const struct emulation *run, struct term address)
{
    if (address.kind != TERM_SUM)
        return (struct term){0};
    for (unsigned i = 0; i < run->path.store_count; i++)
        if (term_equals(run->path.stores[i].address, address))
            return run->path.stores[i].value;
    if (!term_is_constant(address))
        return (struct term){TERM_LOADED, address.base, address.offset};
    uint64_t word;
    if (!target_read(run->target, (uint64_t)address.offset, &word, sizeof word))
        return (struct term){0};
    return constant(word);
}

static void store(struct path *path, struct term address, struct term value)
{
    unsigned i = 0;
    while (i < path->store_count && !term_equals(path->stores[i].address, address))
        i++;
    if (address.kind != TERM_SUM || i == PATH_STORES)
        return;
    path->stores[i] = (struct store){address, value};
    path->store_count = MAX(path->store_count, i + 1);
}

static struct term value_of(const struct emulation *run, const struct operand *operand)
{
    if (operand->kind == OPERAND_UNKNOWN)
        return (struct term){0};
    struct term sum = sum_of(&run->path, &operand->sum);
    return operand->kind == OPERAND_MEMORY ? load(run, sum) : sum;
}

static void forget(struct path *path, uint64_t registers)
{
    for (int number = 0; number < REGISTER_LIMIT; number++)
        if (registers & register_bit(number))
            path->registers[number] = (struct term){0};
}

/* An instruction reads all its operands before it writes any. */
static void apply_moves(struct emulation *run)
{
    const struct effect *effect = &run->effect;
    struct store results[MOST_MOVES];
    for (unsigned i = 0; i < effect->move_count; i++)
        results[i] = (struct store){sum_of(&run->path, &effect->moves[i].to.sum),
                                    value_of(run, &effect->moves[i].from)};
    forget(&run->path, effect->spoiled);
    for (unsigned i = 0; i < effect->move_count; i++) {
        const struct operand *to = &effect->moves[i].to;
        if (to->kind == OPERAND_MEMORY)
            store(&run->path, results[i].address, results[i].value);
        else if (to->sum.base != NO_REGISTER)
            run->path.registers[to->sum.base] = results[i].value;
    }
}

static void step_over_call(struct emulation *run)
{
    const struct cpu *cpu = run->target->cpu;
    forget(&run->path, ~(cpu->callee_saved | register_bit(cpu->sp)) | register_bit(cpu->link));
    run->path.has_called = true;
    vector_append(NULL, &run->after_calls, run->path);
}

/* A jump through a table ends its path: the cases of a switch are not known. */
static void run_instruction(struct emulation *run)
{
    struct path *path = &run->path;
    struct term destination = value_of(run, &run->effect.destination);
    uint64_t following = path->pc + run->effect.length;
    run->next = EMULATION_FETCH;
    switch (run->effect.flow) {
    case FLOW_NEXT:
        apply_moves(run);
        path->pc = following;
        break;
    case FLOW_BRANCH:
        path->pc = (uint64_t)destination.offset;
        vector_append(NULL, &run->branches, *path);
        path->pc = following;
        break;
    case FLOW_JUMP:
        path->pc = term_is_constant(destination) ? (uint64_t)destination.offset : 0;
        break;
    case FLOW_CALL:
        path->pc = following;
        step_over_call(run);
        emulation_drop(run);
        break;
    case FLOW_STOP:
        if (run->effect.returns)
            emulation_leave(run);
        else
            emulation_drop(run);
    }
}

static bool switch_path(struct emulation *run)
{
    if (run->branches.count > 0)
        run->path = run->branches.items[--run->branches.count];
    else if (run->calls_resumed < run->after_calls.count)
        run->path = run->after_calls.items[run->calls_resumed++];
    else
        return false;
    return true;
}

static bool fetch(struct emulation *run)
{
    const struct path *path = &run->path;
    uint64_t key = hash_number(hash_number(HASH_START, path->pc), path->marks);
    key = hash_number(key, (uint64_t)path->registers[run->target->cpu->sp].offset);
    for (unsigned i = 0; i < path->depth; i++)
        key = hash_number(key, path->returns[i]);
    bool is_new;
    map_insert(&run->seen, key, &is_new);
    return is_new && target_is_code(run->target, path->pc) &&
           effect_at(run->target, path->pc, &run->effect);
}

bool emulation_next(struct emulation *run)
{
    if (run->next == EMULATION_RUN)
        run_instruction(run);
    while (run->seen.count < INSTRUCTION_BUDGET) {
        if (run->next == EMULATION_SWITCH && !switch_path(run))
            break;
        run->next = fetch(run) ? EMULATION_RUN : EMULATION_SWITCH;
        if (run->next == EMULATION_RUN)
            return true;
    }
    return false;
}

void emulation_drop(struct emulation *run)
{
    run->next = EMULATION_SWITCH;
}

void emulation_enter(struct emulation *run, uint64_t callee)
{
    const struct cpu *cpu = run->target->cpu;
    struct path *path = &run->path;
    if (path->depth == PATH_DEPTH) {
        emulation_drop(run);
        return;
    }
    path->returns[path->depth++] = path->pc + run->effect.length;
    path->pc = callee;
    if (cpu->link < 0)
        path->registers[cpu->sp] = plus(path->registers[cpu->sp], -(uint64_t)WORD);
    run->next = EMULATION_FETCH;
}

void emulation_leave(struct emulation *run)
{
    struct path *path = &run->path;
    if (path->depth == 0) {
        emulation_drop(run);
        return;
    }
    path->registers[run->target->cpu->sp] = emulation_sp_after_return(run);
    path->pc = path->returns[--path->depth];
    run->next = EMULATION_FETCH;
}

struct term emulation_accessed_address(const struct emulation *run)
{
    const struct operand *memory = &run->effect.memory;
    return memory->kind == OPERAND_MEMORY ? sum_of(&run->path, &memory->sum) : (struct term){0};
}

struct term emulation_return_address(const struct emulation *run)
{
    const struct cpu *cpu = run->target->cpu;
    return cpu->link < 0 ? load(run, run->path.registers[cpu->sp]) : run->path.registers[cpu->link];
}

struct term emulation_sp_after_return(const struct emulation *run)
{
    const struct cpu *cpu = run->target->cpu;
    return plus(run->path.registers[cpu->sp], cpu->link < 0 ? WORD : 0);
}

void emulation_free(struct emulation *run)
{
    vector_free(&run->branches);
    vector_free(&run->after_calls);
    map_free(&run->seen);
}
