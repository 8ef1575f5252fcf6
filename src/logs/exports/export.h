/*
 * Logs whose lines cannot be read one by one where they lie: a JSON document or a table from a log
 * service, a notebook, anything that has the newest line first, and text cut at a column. The start
 * of the file tells which it is, and a stream then gives its messages, oldest first.
 *
 * Other logs need none of this, and stay as fast to scan as raw bytes are.
 */
#pragma once

#include "logs/records/entry.h"
#include "logs/streams/stream.h"

/* What had been done to long lines. */
struct wrapping {
    enum {
        WRAPPING_NONE,
        WRAPPING_AT_COLUMN, /* they are whole again */
        WRAPPING_AT_WORDS,  /* they were joined where that seemed right */
        WRAPPING_CLIPPED,   /* their ends are lost, or cannot be told from other lines */
    } kind;
    size_t column;
    enum {
        WRAPPING_POSSIBLE, /* it counts if joining the lines gives better stacks */
        WRAPPING_LIKELY,   /* unless that gives worse */
        WRAPPING_PLAIN,
    } evidence;
};

/* How well the stacks read in a stream that export_open() could have made; 0 if there are none. */
typedef size_t stack_rater(struct stream *tagged);

/*
 * NULL if the source is no such log. Where times leave the order of the lines in doubt, both orders
 * are tried with `rate_stacks`.
 */
struct stream *export_open(struct stream *source, stack_rater *rate_stacks,
                           struct wrapping *wrapping);

/* Takes the tag with which each line of that stream begins. `number` is its line's in the file. */
bool export_take_tag(struct slice *line, struct envelope *envelope, uint64_t *number);
