#include "report/value.h"

const char *const basis_names[] = {[BASIS_READ] = "read", [BASIS_INFERRED] = "inferred"};

void pairs_set(struct arena *arena, pair_list *pairs, struct slice name, struct slice value)
{
    vector_for_each (pair, pairs) {
        if (slice_is(name, pair->name)) {
            pair->value = arena_slice(arena, value);
            return;
        }
    }
    *vector_push(arena, pairs) = (struct pair){arena_slice(arena, name), arena_slice(arena, value)};
}

const char *pairs_get(const pair_list *pairs, const char *name)
{
    vector_for_each (pair, pairs)
        if (string_equals(pair->name, name))
            return pair->value;
    return NULL;
}
