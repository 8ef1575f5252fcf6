#include "variables/definition.h"

#include "base/memory.h"

enum { WORD = sizeof(uint64_t), LONGEST_STRETCH = 64 };

/* The register and the offset from which the CFI computes the frame's address. */
static bool read_cfa_rule(const struct target *target, uint64_t address, int *base, int64_t *offset)
{
    const struct target_module *module = target_module_at(target, address);
    AUTO_FREE Dwarf_Frame *rules =
        module && module->file ? module_unwind_rules(module->file, address - module->bias) : NULL;
    Dwarf_Op *operations;
    size_t count;
    if (!rules || dwarf_frame_cfa(rules, &operations, &count) != 0 || count != 1 ||
        operations->atom != DW_OP_bregx)
        return false;
    *base = (int)operations->number;
    *offset = (int64_t)operations->number2;
    return true;
}

bool frame_address(const struct course *course, const struct node *node, const struct sum *sum,
                   uint64_t *address)
{
    const struct activation *activation = course->activation;
    const struct cpu *cpu = activation->registers.cpu;
    int base;
    int64_t offset;
    if ((sum->base != cpu->sp && sum->base != cpu->fp) || !activation->cfa ||
        !read_cfa_rule(course->info->target, node->address, &base, &offset))
        return false;
    /* Where a frame hangs from its frame pointer, the stack pointer rests in the function's body.
     */
    uint64_t start = sum->base == base ? activation->cfa - (uint64_t)offset
                                       : registers_sp(&activation->registers);
    *address = start + (uint64_t)sum->offset;
    return sum->base == base || sum->base == cpu->sp;
}

static bool writes(const struct effect *effect, int number)
{
    for (unsigned i = 0; i < effect->move_count; i++)
        if (effect->moves[i].to.kind == OPERAND_VALUE && effect->moves[i].to.sum.base == number)
            return true;
    return effect->spoiled & register_bit(number);
}

/* Other code can write to a slot once its variable's address has been taken. */
static bool is_exposed(const struct course *course, struct home home)
{
    const struct cpu *cpu = course->activation->registers.cpu;
    uint64_t address;
    vector_for_each (node, &course->routine.nodes) {
        const struct move *move = node->effect.moves;
        if (node->effect.move_count > 0 && move->from.kind == OPERAND_VALUE &&
            !writes(&node->effect, cpu->sp) &&
            frame_address(course, node, &move->from.sum, &address) &&
            address >= (home.variable_start ?: home.slot) && address <= home.slot)
            return true;
    }
    return false;
}

/* Code relies on a register across a call only if the callee keeps it, whatever the convention. */
static bool defines_register(const struct course *course, const struct node *node, int number,
                             struct definition *definition)
{
    const struct effect *effect = &node->effect;
    if (effect->flow == FLOW_CALL) {
        definition->kind = DEFINED_BY_CALL;
        return number == course->activation->registers.cpu->result;
    }
    for (const struct move *move = effect->moves; move < effect->moves + effect->move_count; move++)
        if (move->to.kind == OPERAND_VALUE && move->to.sum.base == number && move->from.kind)
            *definition = (struct definition){DEFINED_BY_MOVE, node, move->from};
    return writes(effect, number);
}

static bool defines_slot(const struct course *course, const struct node *node, uint64_t slot,
                         bool exposed, struct definition *definition)
{
    const struct effect *effect = &node->effect;
    for (const struct move *move = effect->moves; move < effect->moves + effect->move_count;
         move++) {
        uint64_t address;
        if (move->to.kind != OPERAND_MEMORY)
            continue;
        if (!frame_address(course, node, &move->to.sum, &address) ||
            move->to.sum.index != NO_REGISTER) {
            if (exposed)
                return true;
        } else if (address < slot + WORD && slot < address + move->to.size) {
            if (address == slot && move->from.kind)
                *definition = (struct definition){DEFINED_BY_MOVE, node, move->from};
            return true;
        }
    }
    return exposed && effect->flow == FLOW_CALL;
}

struct search {
    const struct course *course;
    struct home home;
    struct number value;
    bool exposed;
    VECTOR(struct definition) found;
    bool stepped;
};

static bool is_step(const struct search *search, const struct definition *definition)
{
    return definition->kind == DEFINED_BY_MOVE && definition->from.kind == OPERAND_VALUE &&
           search->home.number != NO_REGISTER && definition->from.sum.base == search->home.number;
}

static bool is_ruled_out(const struct search *search, const struct definition *definition)
{
    return search->value.known && definition->kind == DEFINED_BY_MOVE &&
           operand_is_constant(&definition->from) &&
           (uint64_t)definition->from.sum.offset != search->value.value;
}

static void search_from(struct search *search, const struct node *use, bool past_steps)
{
    const struct routine *routine = &search->course->routine;
    AUTO_FREE bool *seen = xcalloc(routine->nodes.count, sizeof *seen);
    AUTO_VECTOR index_list pending = {0};
    search->found.count = 0;
    vector_append(NULL, &pending, (size_t)(use - routine->nodes.items));
    while (pending.count > 0) {
        size_t index = pending.items[--pending.count];
        if (index == 0)
            vector_append(NULL, &search->found,
                          ((struct definition){DEFINED_AT_ENTRY, routine->nodes.items}));
        vector_for_each (before, &routine->nodes.items[index].predecessors) {
            if (EXCHANGE(seen[*before], true))
                continue;
            const struct node *node = &routine->nodes.items[*before];
            struct definition definition = {.node = node};
            bool defines =
                search->home.number == NO_REGISTER
                    ? defines_slot(search->course, node, search->home.slot, search->exposed,
                                   &definition)
                    : defines_register(search->course, node, search->home.number, &definition);
            bool skipped = defines && past_steps && is_step(search, &definition);
            search->stepped |= skipped;
            if (!defines || skipped)
                vector_append(NULL, &pending, *before);
            else if (past_steps || !is_ruled_out(search, &definition))
                vector_append(NULL, &search->found, definition);
        }
    }
}

struct definition definition_find(const struct course *course, const struct node *use,
                                  struct home home, struct number value)
{
    struct search search = {course, home, value,
                            home.number == NO_REGISTER && is_exposed(course, home)};
    search_from(&search, use, false);
    if (search.found.count > 1)
        search_from(&search, use, true);
    struct definition definition =
        search.found.count == 1 ? search.found.items[0] : (struct definition){0};
    definition.stepped = search.stepped;
    vector_free(&search.found);
    return definition;
}

struct number register_before(const struct course *course, const struct node *node, int number)
{
    const struct registers *registers = &course->activation->registers;
    const struct node *later = course->now;
    for (unsigned steps = 0; later != node; steps++) {
        if (later->predecessors.count != 1 || steps == LONGEST_STRETCH)
            return (struct number){0};
        later = &course->routine.nodes.items[later->predecessors.items[0]];
        if (writes(&later->effect, number) ||
            (later->effect.flow == FLOW_CALL &&
             !(registers->cpu->callee_saved & register_bit(number))))
            return (struct number){0};
    }
    return (struct number){registers_have(registers, number), registers_get(registers, number)};
}
