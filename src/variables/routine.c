#include "variables/routine.h"

#include "names/names.h"
#include "names/roles.h"

enum { MOST_NODES = 20 * 1000 };

struct edge {
    size_t from; /* SIZE_MAX if there is none */
    uint64_t to;
};

struct reader {
    struct routine *routine;
    struct target *target;
    const struct target_module *module;
    VECTOR(struct edge) pending;
    index_list switches;
};

static void add_edge(struct reader *reader, size_t from, uint64_t to)
{
    if (to && target_module_at(reader->target, to) == reader->module)
        vector_append(&reader->routine->arena, &reader->pending, ((struct edge){from, to}));
}

/* What follows such a call is reached only from elsewhere. */
static bool never_returns(struct reader *reader, const struct effect *call)
{
    const char *symbol = callee_of(reader->target, &call->destination).symbol;
    struct frame frame = {.function = name_native(&reader->routine->arena, slice_of(symbol))};
    return frame.function && frame_is_system(&frame) &&
           (frame_is_abort_path(&frame) || frame_part(&frame) == PART_EXIT);
}

static void add_successors(struct reader *reader, size_t index)
{
    const struct node *node = &reader->routine->nodes.items[index];
    const struct effect *effect = &node->effect;
    const struct sum *sum = &effect->destination.sum;
    if (effect->flow == FLOW_JUMP &&
        (sum->index != NO_REGISTER ||
         (sum->base != NO_REGISTER && effect->destination.kind == OPERAND_VALUE)))
        vector_append(&reader->routine->arena, &reader->switches, index);
    else if (effect->flow == FLOW_JUMP || effect->flow == FLOW_BRANCH)
        add_edge(reader, index, callee_of(reader->target, &effect->destination).address);
    if (effect->flow == FLOW_NEXT || effect->flow == FLOW_BRANCH ||
        (effect->flow == FLOW_CALL && !never_returns(reader, effect)))
        add_edge(reader, index, node->address + effect->length);
}

static void follow_edges(struct reader *reader)
{
    struct routine *routine = reader->routine;
    while (reader->pending.count > 0 && routine->nodes.count < MOST_NODES) {
        struct edge edge = reader->pending.items[--reader->pending.count];
        struct map_entry *entry = map_find(&routine->by_address, edge.to);
        struct node node = {.address = edge.to};
        if (!entry && !effect_at(reader->target, edge.to, &node.effect))
            continue;
        size_t index = entry ? entry->index : routine->nodes.count;
        if (!entry) {
            map_insert(&routine->by_address, edge.to, NULL)->index = index;
            vector_append(&routine->arena, &routine->nodes, node);
            add_successors(reader, index);
        }
        if (edge.from != SIZE_MAX)
            vector_append(&routine->arena, &routine->nodes.items[index].predecessors, edge.from);
    }
}

/* The code of a function that nothing else leads to is taken for the cases of its switch. */
static void follow_switch(struct reader *reader, size_t index)
{
    struct routine *routine = reader->routine;
    struct symbol function;
    struct effect effect;
    if (!target_symbol_covering(reader->target, routine->nodes.items[index].address, &function))
        return;
    for (uint64_t address = routine->nodes.items[index].address;
         address - function.address < function.size && routine->nodes.count < MOST_NODES &&
         effect_at(reader->target, address, &effect);
         address += effect.length) {
        if (effect.is_padding || map_find(&routine->by_address, address))
            continue;
        routine->has_switch = true;
        add_edge(reader, index, address);
        follow_edges(reader);
    }
}

bool routine_read(struct routine *routine, struct target *target, uint64_t entry, uint64_t goal)
{
    struct reader reader = {routine, target, target_module_at(target, goal)};
    vector_append(&routine->arena, &reader.pending, ((struct edge){SIZE_MAX, entry}));
    follow_edges(&reader);
    for (size_t i = 0; i < reader.switches.count; i++)
        follow_switch(&reader, reader.switches.items[i]);
    return routine->nodes.count < MOST_NODES;
}

void routine_free(struct routine *routine)
{
    map_free(&routine->by_address);
    arena_free(&routine->arena);
    *routine = (struct routine){0};
}

const struct node *routine_node_at(const struct routine *routine, uint64_t address)
{
    for (unsigned back = 0; back < INSTRUCTION_LIMIT; back++) {
        const struct map_entry *entry = map_find(&routine->by_address, address - back);
        if (entry && routine->nodes.items[entry->index].effect.length > back)
            return &routine->nodes.items[entry->index];
    }
    return NULL;
}
