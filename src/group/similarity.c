#include "group/similarity.h"

#include "base/hash.h"

#include <math.h>

/* docs/performance.md says how these were chosen. */
#define DEPTH_DECAY 1.0
#define COMMONNESS_DECAY 5.0
#define SHIFT_DECAY 0.4
#define SIMILAR_ENOUGH 0.4

enum {
    MOST_FRAMES = 32,
    INDEXED_FRAMES = 4,
    LONGEST_POSTING = 24,
    /* Among few stacks every frame would seem common, so rarity is judged as if there were more. */
    IMAGINED_STACKS = 50,
};

struct weighted_frame {
    uint32_t name; /* a hash */
    uint32_t depth;
    float weight;
};

struct indexed_stack {
    const struct weighted_frame *frames; /* by name */
    size_t count;
    bool top_is_named;
    size_t label;
    size_t last_search; /* that compared it: similar stacks come up under several keys */
};

typedef VECTOR(uint32_t) posting_list;

static uint32_t name_key(const char *name)
{
    uint64_t hash = hash_string(HASH_START, name);
    return (uint32_t)(hash ^ hash >> 32);
}

void stack_index_count(struct stack_index *index, const string_list *signature)
{
    index->population++;
    vector_for_each (name, signature)
        map_insert(&index->frequencies, name_key(*name), NULL)->index++;
}

static int compare_weights(const void *left, const void *right)
{
    const struct weighted_frame *a = left;
    const struct weighted_frame *b = right;
    return COMPARE(b->weight, a->weight) ?: COMPARE(a->name, b->name);
}

static int compare_names(const void *left, const void *right)
{
    return COMPARE(((const struct weighted_frame *)left)->name,
                   ((const struct weighted_frame *)right)->name);
}

/* Fills `frames`, and `keys` with the index's keys for the weightiest, which end with a 0. */
static struct indexed_stack weigh(const struct stack_index *index, const char *family,
                                  const string_list *signature, struct weighted_frame *frames,
                                  uint64_t keys[static INDEXED_FRAMES + 1])
{
    size_t count = MIN(signature->count, MOST_FRAMES);
    for (uint32_t depth = 0; depth < count; depth++) {
        uint32_t name = name_key(signature->items[depth]);
        const struct map_entry *seen = map_find(&index->frequencies, name);
        double share =
            seen ? (double)seen->index / (double)(index->population + IMAGINED_STACKS) : 0;
        double weight = pow(depth + 1, -DEPTH_DECAY) * exp(-COMMONNESS_DECAY * share);
        frames[depth] = (struct weighted_frame){name, depth, (float)weight};
    }
    qsort(frames, count, sizeof *frames, compare_weights);
    for (size_t i = 0; i <= INDEXED_FRAMES; i++)
        keys[i] = i < MIN(count, INDEXED_FRAMES)
                      ? hash_number(hash_string(HASH_START, family), frames[i].name)
                      : 0;
    qsort(frames, count, sizeof *frames, compare_names);
    return (struct indexed_stack){frames, count, count > 0 && !strchr(signature->items[0], '+')};
}

/* Which of two lists by name has the next frame of their union: as strcmp() would say. */
static int compare_next(const struct indexed_stack *a, size_t i, const struct indexed_stack *b,
                        size_t j)
{
    if (i == a->count)
        return 1;
    return j == b->count ? -1 : compare_names(&a->frames[i], &b->frames[j]);
}

/* From 0, for nothing in common, to 1. */
static double similarity(const struct indexed_stack *a, const struct indexed_stack *b)
{
    double aligned = 0;
    double total = 0;
    bool tops_align = false;
    size_t i = 0;
    size_t j = 0;
    while (i < a->count || j < b->count) {
        int order = compare_next(a, i, b, j);
        double weight =
            (order <= 0 ? a->frames[i++].weight : 0) + (order >= 0 ? b->frames[j++].weight : 0);
        total += weight;
        if (order != 0)
            continue;
        int depth = (int)a->frames[i - 1].depth;
        int other_depth = (int)b->frames[j - 1].depth;
        aligned += weight * exp(-SHIFT_DECAY * abs(depth - other_depth));
        tops_align |= depth == 0 || other_depth == 0;
    }
    /* Two functions that fail under one caller are two bugs, however deep that caller's stack. */
    return a->top_is_named && b->top_is_named && !tops_align ? 0 : aligned / total;
}

void stack_index_add(struct stack_index *index, const char *family, const string_list *signature,
                     size_t label)
{
    uint64_t keys[INDEXED_FRAMES + 1];
    struct weighted_frame *frames =
        arena_array(&index->arena, MIN(signature->count, MOST_FRAMES), sizeof *frames);
    struct indexed_stack stack = weigh(index, family, signature, frames, keys);
    stack.label = label;
    for (const uint64_t *key = keys; *key; key++) {
        struct map_entry *entry = map_insert(&index->postings, *key, NULL);
        if (!entry->pointer)
            entry->pointer = arena_new(&index->arena, posting_list);
        posting_list *posting = entry->pointer;
        if (posting->count < LONGEST_POSTING)
            vector_append(&index->arena, posting, (uint32_t)index->stacks.count);
    }
    vector_append(NULL, &index->stacks, stack);
}

size_t stack_index_find(struct stack_index *index, const char *family, const string_list *signature)
{
    uint64_t keys[INDEXED_FRAMES + 1];
    struct weighted_frame frames[MOST_FRAMES];
    struct indexed_stack stack = weigh(index, family, signature, frames, keys);

    index->searches++;
    size_t label = NO_STACK;
    double best = SIMILAR_ENOUGH;
    for (const uint64_t *key = keys; *key; key++) {
        const struct map_entry *entry = map_find(&index->postings, *key);
        const posting_list *posting = entry ? entry->pointer : &(posting_list){0};
        vector_for_each (candidate, posting) {
            struct indexed_stack *other = &index->stacks.items[*candidate];
            if (EXCHANGE(other->last_search, index->searches) == index->searches)
                continue;
            double score = similarity(&stack, other);
            if (score > best) {
                best = score;
                label = other->label;
            }
        }
    }
    return label;
}

void stack_index_free(struct stack_index *index)
{
    map_free(&index->frequencies);
    map_free(&index->postings);
    vector_free(&index->stacks);
    arena_free(&index->arena);
}
