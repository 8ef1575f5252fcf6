#include "group/similarity.h"

#include "base/hash.h"

#include <limits.h>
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

/* A bit for each name. It rules out most candidates before their frames are fetched. */
struct sketch {
    uint8_t bits[32];
};

struct indexed_stack {
    const struct weighted_frame *frames; /* by name */
    size_t count;
    double weight; /* of them all */
    struct sketch names;
    uint32_t top;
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

static void sketch_add(struct sketch *sketch, uint32_t name)
{
    sketch->bits[name / CHAR_BIT % sizeof sketch->bits] |= 1 << name % CHAR_BIT;
}

static bool sketch_may_have(const struct sketch *sketch, uint32_t name)
{
    return sketch->bits[name / CHAR_BIT % sizeof sketch->bits] & 1 << name % CHAR_BIT;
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
    struct indexed_stack stack = {.frames = frames, .count = count};
    for (uint32_t depth = 0; depth < count; depth++) {
        uint32_t name = name_key(signature->items[depth]);
        const struct map_entry *seen = map_find(&index->frequencies, name);
        double share =
            seen ? (double)seen->index / (double)(index->population + IMAGINED_STACKS) : 0;
        double weight = pow(depth + 1, -DEPTH_DECAY) * exp(-COMMONNESS_DECAY * share);
        frames[depth] = (struct weighted_frame){name, depth, (float)weight};
        stack.weight += frames[depth].weight;
        sketch_add(&stack.names, name);
    }
    if (count > 0) {
        stack.top = frames[0].name;
        stack.top_is_named = !strchr(signature->items[0], '+');
    }
    qsort(frames, count, sizeof *frames, compare_weights);
    for (size_t i = 0; i <= INDEXED_FRAMES; i++)
        keys[i] = i < MIN(count, INDEXED_FRAMES)
                      ? hash_number(hash_string(HASH_START, family), frames[i].name)
                      : 0;
    qsort(frames, count, sizeof *frames, compare_names);
    return stack;
}

/* From 0, for nothing in common, to 1. */
static double similarity(const struct indexed_stack *a, const struct indexed_stack *b)
{
    /* Two functions that fail under one caller are two bugs, however deep that caller's stack. */
    bool lacks_top = a->top_is_named && b->top_is_named;
    if (lacks_top && !sketch_may_have(&a->names, b->top) && !sketch_may_have(&b->names, a->top))
        return 0;

    double aligned = 0;
    for (size_t i = 0, j = 0; i < a->count && j < b->count;) {
        const struct weighted_frame *ours = &a->frames[i], *theirs = &b->frames[j];
        i += ours->name <= theirs->name;
        j += ours->name >= theirs->name;
        if (ours->name != theirs->name)
            continue;
        int shift = abs((int)ours->depth - (int)theirs->depth);
        aligned += (ours->weight + theirs->weight) * (shift ? exp(-SHIFT_DECAY * shift) : 1);
        lacks_top &= ours->depth > 0 && theirs->depth > 0;
    }
    return lacks_top ? 0 : aligned / (a->weight + b->weight);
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
