/*
 * A window of fixed size that slides over a log's raw bytes. It passes over whole blocks that hold
 * no marker, only counting their lines, and keeps enough behind it to go back for the lines before
 * a hit.
 */
#pragma once

#include "logs/streams/stream.h"

/* A longer line comes in pieces, all with its number. */
enum { LOG_LINE_LIMIT = 1 * MIB };

/* Half of the smallest pieces, CRI-O's, into which a container's runtime splits a line. */
enum { LOG_LONG_LINE = 4 * KIB };

struct raw_line {
    struct slice text; /* valid until the window is next used */
    uint64_t number;
    bool unterminated;
};

struct window {
    struct stream *stream;
    char *bytes;
    uint64_t base;    /* the position of bytes[0] in the stream */
    size_t next, end; /* what is yet to be read */
    size_t complete;  /* past the last newline */
    uint64_t line;    /* the number of the line at `next` */
    uint64_t first_long_line;
    bool has_newline, ended;
    bool silent; /* the last read ran into its deadline */
};

uint64_t count_newlines(struct slice text);

void window_open(struct window *window, struct stream *stream);
void window_close(struct window *window);

/* False at the end, or if no whole line has come by the deadline. */
bool window_take_line(struct window *window, int64_t deadline, struct raw_line *line);

/*
 * Goes to the next line with a marker or, if asked, to one that is long enough to be a piece. False
 * if there is none in the next block, so that the caller can do other work between blocks.
 */
bool window_seek_marker(struct window *window, bool or_long_line, int64_t deadline);

/*
 * Goes back to the start of the line at `position`, and then by up to `lines` lines more, but not
 * past `floor`.
 */
void window_rewind(struct window *window, uint64_t position, size_t lines, uint64_t floor);

static inline uint64_t window_position(const struct window *window)
{
    return window->base + window->next;
}

static inline bool window_is_finished(const struct window *window)
{
    return window->ended && window->next == window->end;
}
