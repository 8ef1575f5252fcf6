#include "logs/markers.h"

#include <assert.h>

enum { GROUP = 4, STRIDE = 2, SHORTEST_MARKER = GROUP - 1, UNROLLED = 8 };

static uint32_t group_load(const char *bytes)
{
    uint32_t group;
    memcpy(&group, bytes, sizeof group);
    return group;
}

static uint32_t group_hash(uint32_t group, int bits)
{
    return group * UINT32_C(0x9e3779b1) >> (32 - bits);
}

static void group_insert(struct markers *markers, struct marker_group group)
{
    markers->filter[group_hash(group.bytes, MARKER_FILTER_BITS)] = true;
    uint32_t *bucket = &markers->buckets[group_hash(group.bytes, MARKER_BUCKET_BITS)];
    group.next = *bucket;
    vector_append(NULL, &markers->groups, group);
    *bucket = (uint32_t)markers->groups.count;
}

/* A group that juts out of a short marker by one byte is added for each value of that byte. */
static void group_add(struct markers *markers, struct slice marker, int offset, uint64_t tags)
{
    bool juts_out = offset < 0 || (size_t)offset + GROUP > marker.size;
    for (int padding = 0; padding <= (juts_out ? UINT8_MAX : 0); padding++) {
        char bytes[GROUP];
        for (int i = 0; i < GROUP; i++) {
            size_t index = (size_t)offset + (size_t)i;
            bytes[i] = (char)(index < marker.size ? marker.data[index] : padding);
        }
        group_insert(markers, (struct marker_group){group_load(bytes), offset, marker, tags, 0});
    }
}

/*
 * Roughly how seldom logs have `c` after `previous`. A change between words is rarer than a run of
 * letters, which may be a common word such as "error".
 */
static int rarity(char previous, char c)
{
    if (c >= 'a' && c <= 'z')
        return strchr("etaoinsr", c) ? 1 : strchr("bjkqvwxyz", c) ? 3 : 2;
    if (char_is_digit(c) || c == previous)
        return 1;
    return c == ' ' ? 3 : 4;
}

static int rarest_offset(struct slice marker)
{
    int best = marker.size == SHORTEST_MARKER ? -1 : 0, best_score = 0;
    for (size_t start = 0; start + GROUP < marker.size; start++) {
        const char *bytes = marker.data + start;
        int shared = 0;
        for (int i = 1; i < GROUP; i++)
            shared += rarity(bytes[i - 1], bytes[i]);
        int score = shared + MIN(rarity('\0', bytes[0]), rarity(bytes[GROUP - 1], bytes[GROUP]));
        if (score > best_score) {
            best = (int)start;
            best_score = score;
        }
    }
    return best;
}

void markers_add(struct markers *markers, const char *marker, uint64_t tags)
{
    struct slice text = slice_of(marker);
    assert(text.size >= SHORTEST_MARKER);
    int offset = rarest_offset(text);
    for (int i = 0; i < STRIDE; i++)
        group_add(markers, text, offset + i, tags);
}

static bool filter_test(const struct markers *markers, const char *bytes)
{
    return markers->filter[group_hash(group_load(bytes), MARKER_FILTER_BITS)];
}

/* The first position from `at` on that the filter lets through, or that is near the end. */
static size_t filter_skip(const struct markers *markers, struct slice text, size_t at)
{
    for (; at + (size_t)UNROLLED * STRIDE + GROUP <= text.size; at += (size_t)UNROLLED * STRIDE) {
#pragma GCC unroll 8
        for (size_t i = 0; i < UNROLLED; i++)
            if (__builtin_expect(filter_test(markers, text.data + at + i * STRIDE), false))
                return at + i * STRIDE;
    }
    while (at + GROUP <= text.size && !filter_test(markers, text.data + at))
        at += STRIDE;
    return at;
}

static uint64_t tags_at(const struct markers *markers, struct slice text, size_t at)
{
    char padded[GROUP] = {0};
    bool whole = at + GROUP <= text.size;
    uint32_t bytes = group_load(whole ? text.data + at : memcpy(padded, text.data + at, GROUP - 1));

    uint64_t tags = 0;
    for (size_t link = markers->buckets[group_hash(bytes, MARKER_BUCKET_BITS)]; link;) {
        const struct marker_group *group = &markers->groups.items[link - 1];
        struct slice candidate = slice_from(text, at - (size_t)group->offset);
        if (group->bytes == bytes &&
            slice_equals(slice_head(candidate, group->marker.size), group->marker))
            tags |= group->tags;
        link = group->next;
    }
    return tags;
}

/* Moves `at` to the next marker and returns its tags, or returns 0. */
static uint64_t markers_next(const struct markers *markers, struct slice text, size_t *at)
{
    for (;; *at += STRIDE) {
        *at = filter_skip(markers, text, *at);
        if (*at + SHORTEST_MARKER > text.size)
            return 0;
        uint64_t tags = tags_at(markers, text, *at);
        if (tags)
            return tags;
    }
}

size_t markers_find(const struct markers *markers, struct slice text)
{
    size_t at = 0;
    /* A group may begin a byte before its marker. */
    return markers_next(markers, text, &at) ? at + 1 : SLICE_NOT_FOUND;
}

uint64_t markers_collect(const struct markers *markers, struct slice text)
{
    uint64_t all = 0, tags;
    for (size_t at = 0; (tags = markers_next(markers, text, &at)); at += STRIDE)
        all |= tags;
    return all;
}
