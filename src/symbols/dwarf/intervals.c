#include "symbols/dwarf/intervals.h"

#include "base/memory.h"

/* Inlining is never this deep, and the bound keeps flattening linear on any input. */
enum { MOST_OPEN_CLAIMS = 1024 };

void claims_add(claim_list *claims, struct address_range code, struct address_range range,
                uint32_t owner)
{
    if (range.start >= range.end || !range_contains(code, range.start))
        return;
    uint64_t start = range.start - code.start;
    uint64_t end = MIN(MIN(range.end, code.end) - code.start, UINT32_MAX);
    if (start < end)
        *vector_push(NULL, claims) = (struct claim){(uint32_t)start, (uint32_t)end, owner};
}

/* Claims come nearly in order, on which this is several times quicker than qsort(). */
static void merge_sort(struct claim *claims, size_t count, struct claim *spare)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    merge_sort(claims, half, spare);
    merge_sort(claims + half, count - half, spare);
    if (claims[half - 1].start <= claims[half].start)
        return;

    memcpy(spare, claims, half * sizeof *claims);
    for (size_t left = 0, right = half, out = 0; left < half; out++)
        claims[out] = right < count && claims[right].start < spare[left].start ? claims[right++]
                                                                               : spare[left++];
}

void claims_sort(claim_list *claims)
{
    AUTO_FREE struct claim *spare = xreallocarray(NULL, claims->count / 2 + 1, sizeof *spare);
    merge_sort(claims->items, claims->count, spare);
}

/* The claims that have begun, with the winner on top. Those below it may have ended. */
struct sweep {
    struct claim open[MOST_OPEN_CLAIMS];
    size_t depth;
    boundary_list *boundaries;
};

static void mark_boundary(struct sweep *sweep, uint32_t start)
{
    boundary_list *boundaries = sweep->boundaries;
    uint32_t owner = sweep->depth ? sweep->open[sweep->depth - 1].owner : NOTHING;
    if (boundaries->count && vector_last(boundaries)->start == start)
        boundaries->count--;
    if (!boundaries->count || vector_last(boundaries)->owner != owner)
        *vector_push(NULL, boundaries) = (struct boundary){start, owner};
}

static void close_claims(struct sweep *sweep, uint32_t until)
{
    while (sweep->depth && sweep->open[sweep->depth - 1].end <= until) {
        uint32_t end = sweep->open[sweep->depth - 1].end;
        while (sweep->depth && sweep->open[sweep->depth - 1].end <= end)
            sweep->depth--;
        mark_boundary(sweep, end);
    }
}

static void open_claim(struct sweep *sweep, const struct claim *claim, enum precedence precedence)
{
    size_t place = sweep->depth;
    for (; place > 0; place--) {
        const struct claim *other = &sweep->open[place - 1];
        if (precedence == LAST_OWNER_WINS ? claim->owner >= other->owner
                                          : claim->owner <= other->owner)
            break;
        if (other->end >= claim->end)
            return; /* it would never show */
    }
    if (sweep->depth == MOST_OPEN_CLAIMS)
        return;
    for (size_t i = sweep->depth++; i > place; i--)
        sweep->open[i] = sweep->open[i - 1];
    sweep->open[place] = *claim;
    mark_boundary(sweep, claim->start);
}

void claims_flatten(claim_list *claims, enum precedence precedence, boundary_list *boundaries)
{
    claims_sort(claims);
    struct sweep sweep; /* not zeroed, since this runs for each of many small units */
    sweep.depth = 0;
    sweep.boundaries = boundaries;
    vector_for_each (claim, claims) {
        close_claims(&sweep, claim->start);
        open_claim(&sweep, claim, precedence);
    }
    close_claims(&sweep, UINT32_MAX);
}
