/*
 * The decoded lines around a hit, which is the only place where lines are decoded at all. Several
 * incidents may be woven through them, so each line records which has claimed it. Lines have
 * indexes that only ever rise; the oldest are forgotten when the queue is full.
 */
#pragma once

#include "logs/table.h"
#include "logs/unwrap/decode.h"
#include "logs/unwrap/seam.h"
#include "logs/window.h"

enum { LOG_HISTORY_LINES = 200 };

struct queued_line {
    struct slice text;          /* trimmed, with its blanks squeezed */
    uint64_t number, file_line; /* they differ in an export, and only the first always rises */
    struct envelope envelope;
    struct opening opening;
    uint64_t claimed_by;    /* an incident's serial number, or 0 */
    struct slice unclaimed; /* what follows the incident, where lines were run together */
    uint32_t wide_gaps;     /* bit 0: it was indented; bit n: its nth space stands for more */
    bool after_blank, unterminated;
    size_t size;
    char storage[];
};

/* Lines come and go in order, so they are allocated and freed many at a time. */
struct queue_page {
    struct arena arena;
    size_t bytes;
    size_t end; /* the index after its last line */
};

struct queue {
    struct window window;
    struct decoder decoder;
    struct pieces pieces;
    struct seam seam;
    struct buffer joined; /* a line of mail, without its soft breaks */
    VECTOR(struct queued_line *) lines;
    VECTOR(struct queue_page) pages;
    size_t first; /* the index of lines.items[0] */
    size_t bytes;
    uint64_t read_up_to; /* the window's position after the last line */
    uint64_t last_number;
    bool after_blank;
};

/* `tagged` says that the stream is an export's. */
void queue_open(struct queue *queue, struct stream *stream, bool tagged);
void queue_close(struct queue *queue);

static inline size_t queue_end(const struct queue *queue)
{
    return queue->first + queue->lines.count;
}

/* A line that is in the queue, or NULL. */
static inline struct queued_line *queue_at(const struct queue *queue, size_t index)
{
    return index - queue->first < queue->lines.count ? queue->lines.items[index - queue->first]
                                                     : NULL;
}

/* The same, but reads on as far as needed, until the deadline. Earlier lines may be forgotten. */
struct queued_line *queue_read(struct queue *queue, size_t index, int64_t deadline);

/* The same, but gives up rather than forget a line. */
struct queued_line *queue_peek(struct queue *queue, size_t index, int64_t deadline);

/*
 * Searches the raw input, a block at most, for a line that opens an incident. If there is one, adds
 * it and those before it, and returns true.
 */
bool queue_seek_opening(struct queue *queue, int64_t deadline);

/* Forgets lines that lie too far before `index` to be asked for again. */
void queue_forget(struct queue *queue, size_t index);
