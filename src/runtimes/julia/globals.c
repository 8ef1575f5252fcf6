#include "runtimes/julia/globals.h"

#include "runtimes/julia/value.h"

enum { MODULE_LIMIT = 2000, BINDING_LIMIT = 200000, RUN_QUEUE_LIMIT = 1 << 15 };

struct global {
    uint64_t module, name; /* a Module and a Symbol */
    const char *field;     /* NULL for the variable's own value */
};

struct search {
    struct julia *julia;
    VECTOR(uint64_t) modules; /* nearest to Main first, so that the user's names win */
    size_t bindings_left;
};

/* From Julia 1.12 a constant is kept in the newest of the binding's partitions. */
static uint64_t binding_value(struct julia *julia, uint64_t binding)
{
    uint64_t partition = value_get(julia, binding, "partitions");
    return value_get(julia, binding, "value") ?: value_get(julia, partition, "restriction");
}

static bool remember(struct julia *julia, uint64_t value, struct global global)
{
    struct map_entry *entry = map_insert(&julia->now.global_names, value, NULL);
    const struct global *known = entry->pointer;
    if (known && (global.field || !known->field))
        return false;
    entry->pointer = arena_new(&julia->now.arena, struct global);
    *(struct global *)entry->pointer = global;
    return true;
}

static void read_contents(struct search *search, uint64_t value, struct global global)
{
    struct julia *julia = search->julia;
    const struct julia_type *type = value_type(julia, value);
    /* Other tasks and the holder of a lock are not named by what they happen to be linked to. */
    if (!type || string_is_any(type->name, "Task", "ReentrantLock"))
        return;
    if (string_equals(type->name, "Module")) {
        vector_append(&julia->now.arena, &search->modules, value);
        return;
    }
    /* A condition has no identity but its queue of tasks, so that takes the variable's name. */
    vector_for_each (field, &type->fields) {
        global.field = string_equals(field->name, "waitq") ? NULL : field->name;
        if (field->boxed)
            remember(julia, julia_word(julia, value + field->offset, 0), global);
    }
}

static void read_run_queues(struct julia *julia, uint64_t array)
{
    uint64_t queue;
    for (uint64_t i = 0; i < RUN_QUEUE_LIMIT && i < array_length(julia, array); i++)
        if ((queue = value_get(julia, array_item(julia, array, i, JULIA_WORD), "queue")))
            map_insert(&julia->now.run_queues, queue, NULL);
}

static void read_module(struct search *search, uint64_t module)
{
    struct julia *julia = search->julia;
    bool is_base = module == target_u64(julia->target, julia->layout.base_module);
    uint64_t bindings = julia_member(julia, module, julia->layout.module.bindings);
    uint64_t count = MIN(julia_word(julia, bindings, 0), search->bindings_left);
    search->bindings_left -= count;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t binding = simple_vector_item(julia, bindings, i);
        uint64_t value = binding_value(julia, binding);
        if (!value)
            continue;
        struct global global = {
            module, value_get(julia, value_get(julia, binding, "globalref"), "name"), NULL};
        /* Base is vast, and looking into each of its values would touch most of its pages. */
        if (remember(julia, value, global) && !is_base)
            read_contents(search, value, global);
        if (is_base &&
            string_equals(symbol_text(julia, global.name, &julia->now.arena), "Workqueues"))
            read_run_queues(julia, value);
    }
}

static void read_globals(struct julia *julia)
{
    if (EXCHANGE(julia->now.globals_read, true))
        return;
    struct search search = {.julia = julia, .bindings_left = BINDING_LIMIT};
    uint64_t roots[] = {julia->layout.main_module, julia->layout.base_module};
    array_for_each (root, roots) {
        uint64_t module = target_u64(julia->target, *root);
        remember(julia, module, (struct global){0});
        vector_append(&julia->now.arena, &search.modules, module);
    }
    for (size_t i = 0; i < MIN(search.modules.count, MODULE_LIMIT); i++)
        read_module(&search, search.modules.items[i]);
}

const char *global_name(struct julia *julia, uint64_t value)
{
    read_globals(julia);
    const struct map_entry *entry = map_find(&julia->now.global_names, value);
    const struct global *global = entry ? entry->pointer : NULL;
    struct arena *arena = &julia->report->arena;
    const char *name = global ? symbol_text(julia, global->name, arena) : NULL;
    if (!name)
        return NULL;
    if (global->field)
        name = arena_format(arena, "%s.%s", name, global->field);
    const char *module =
        symbol_text(julia, julia_member(julia, global->module, julia->layout.module.name), arena);
    return !module || string_equals(module, "Main") ? name
                                                    : arena_format(arena, "%s.%s", module, name);
}

bool is_run_queue(struct julia *julia, uint64_t queue)
{
    read_globals(julia);
    return map_find(&julia->now.run_queues, queue);
}
