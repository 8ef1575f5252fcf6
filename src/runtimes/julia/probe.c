#include "runtimes/julia/probe.h"

#include "runtimes/julia/tasks.h"
#include "runtimes/julia/value.h"

enum { MOST_SLOTS = 1024, MOST_ITEMS = 16, LONGEST_TEXT = 256 };

/* An IdDict's table has keys and values in turn. From 1.11 it is a Memory: a length, a pointer. */
static uint64_t find_in_storage(struct julia *julia, uint64_t task, struct slice key)
{
    uint64_t table = value_get(julia, value_get(julia, task, "storage"), "ht");
    bool is_array = value_is(julia, table, "Array");
    uint64_t count = is_array ? array_length(julia, table) : julia_word(julia, table, 0);
    uint64_t slots = julia_word(julia, table, is_array ? 0 : 1);
    for (uint64_t i = 0; i + 1 < MIN(count, MOST_SLOTS); i += 2) {
        uint64_t symbol = julia_word(julia, slots, i);
        if (value_is(julia, symbol, "Symbol") &&
            slice_is(key, symbol_text(julia, symbol, &julia->now.arena)))
            return julia_word(julia, slots, i + 1);
    }
    return 0;
}

static const char *string_text(struct julia *julia, uint64_t string)
{
    if (!value_is(julia, string, "String"))
        return NULL;
    return target_string(julia->target, string + JULIA_WORD, LONGEST_TEXT, &julia->now.arena);
}

bool julia_probe(struct julia *julia, struct probe probe, struct buffer *out)
{
    if (probe.runner->language != LANGUAGE_JULIA || !julia->has_layout)
        return false;
    uint64_t vector = find_in_storage(julia, task_of(julia, probe.stack), probe.root);
    const char *field = probe_take_step(&probe, &julia->now.arena);
    for (uint64_t i = 0; vector && i < MOST_ITEMS; i++) {
        uint64_t item = array_item(julia, vector, i, JULIA_WORD);
        const char *text = string_text(julia, value_get(julia, item, field));
        if (text)
            buffer_format(out, "%s%s", out->size ? " / " : "", text);
    }
    return out->size > 0;
}
