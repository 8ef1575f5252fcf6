/*
 * Which thing lies at each code address, where the claims of several may nest or overlap: units on
 * a module's code, or inlined calls on a unit's. The claims are flattened into a sorted list of
 * boundaries, so that a look-up is one binary search.
 *
 * Addresses are kept as 32-bit offsets from the start of the module's code.
 */
#pragma once

#include "symbols/elf/elf_file.h"

#define NOTHING UINT32_MAX

struct claim {
    uint32_t start, end;
    uint32_t owner;
};
typedef VECTOR(struct claim) claim_list;

/* What lies from `start` up to the next boundary. */
struct boundary {
    uint32_t start;
    uint32_t owner; /* or NOTHING */
};
typedef VECTOR(struct boundary) boundary_list;

enum precedence { FIRST_OWNER_WINS, LAST_OWNER_WINS };

/*
 * Adds a claim to a heap vector, unless it is empty or starts outside `code`. That is how a linker
 * marks what it has discarded: it puts it at 0, or at the very top.
 */
void claims_add(claim_list *claims, struct address_range code, struct address_range range,
                uint32_t owner);

/* Sorts by start, and keeps the order of claims that start together. */
void claims_sort(claim_list *claims);

/* Sorts the claims, and adds their boundaries to an empty heap vector. */
void claims_flatten(claim_list *claims, enum precedence precedence, boundary_list *boundaries);

/* Of `count` sorted items that each begin with a 32-bit start, the last not after `offset`. */
static inline const void *interval_at(const void *items, size_t count, size_t item_size,
                                      uint32_t offset)
{
    const char *low = items;
    if (count == 0 || *(const uint32_t *)items > offset)
        return NULL;
    for (; count > 1; count -= count / 2) {
        const char *middle = low + count / 2 * item_size;
        low = *(const uint32_t *)middle <= offset ? middle : low;
    }
    return low;
}

static inline uint32_t owner_at(const struct boundary *boundaries, size_t count, uint32_t offset)
{
    const struct boundary *found = interval_at(boundaries, count, sizeof *boundaries, offset);
    return found ? found->owner : NOTHING;
}
