#include "logs/window.h"

#include "base/memory.h"
#include "logs/table.h"

enum {
    BLOCK = 128 * KIB,
    HISTORY = 64 * KIB,
    SLIDE_AT = 384 * KIB, /* small enough to stay in the processor's cache */
    CAPACITY = SLIDE_AT + LOG_LINE_LIMIT + BLOCK,
    PIECE_OVERLAP = 4 * KIB,
};

void window_open(struct window *window, struct stream *stream)
{
    *window = (struct window){.stream = stream, .bytes = xmalloc(CAPACITY), .line = 1};
}

void window_close(struct window *window)
{
    free(TAKE(window->bytes));
}

uint64_t count_newlines(struct slice text)
{
    const char *bytes = text.data;
    size_t size = text.size;
    typedef uint8_t lanes __attribute__((vector_size(16)));
    uint64_t count = 0;
    size_t i = 0;
    while (i + sizeof(lanes) <= size) {
        lanes sums = {0}, chunk;
        size_t end = MIN(size, i + UINT8_MAX * sizeof chunk);
        for (; i + sizeof chunk <= end; i += sizeof chunk) {
            memcpy(&chunk, bytes + i, sizeof chunk);
            sums -= (lanes)(chunk == '\n'); /* a lane that is equal holds -1 */
        }
        for (size_t lane = 0; lane < sizeof sums; lane++)
            count += sums[lane];
    }
    for (; i < size; i++)
        count += bytes[i] == '\n';
    return count;
}

static void window_slide(struct window *window)
{
    size_t dropped = window->next - HISTORY;
    memmove(window->bytes, window->bytes + dropped, window->end - dropped);
    window->base += dropped;
    window->next -= dropped;
    window->end -= dropped;
    window->complete -= MIN(dropped, window->complete);
}

/*
 * Until a file shows a line feed, its carriage returns end its lines. The last byte has to wait,
 * since a line feed may follow it.
 */
static void convert_lone_returns(struct window *window, size_t from)
{
    char *last = window->bytes + window->end - 1;
    for (char *c = window->bytes + from; (c = memchr(c, '\r', (size_t)(last - c)));)
        *c = '\n';
}

static bool window_fill(struct window *window, int64_t deadline)
{
    if (window->next > SLIDE_AT)
        window_slide(window);
    char *block = window->bytes + window->end;
    ssize_t count = stream_read(window->stream, block, BLOCK, deadline);
    window->silent = count == STREAM_SILENT;
    if (window->silent)
        return false;
    if (count <= 0) {
        window->ended = true;
        window->complete = window->end;
        return true;
    }

    size_t from = window->end - (window->end > window->next);
    window->end += (size_t)count;
    window->has_newline = window->has_newline || memchr(block, '\n', (size_t)count);
    if (!window->has_newline)
        convert_lone_returns(window, from);
    const char *newline = memrchr(window->bytes + from, '\n', window->end - from);
    if (newline)
        window->complete = (size_t)(newline + 1 - window->bytes);
    return true;
}

/* The whole lines that are at hand, or else a piece of an overlong one; empty if neither comes. */
static struct slice window_lines(struct window *window, int64_t deadline)
{
    while (window->complete <= window->next) {
        if (window->end - window->next >= LOG_LINE_LIMIT) {
            window->first_long_line = window->first_long_line ?: window->line;
            return (struct slice){window->bytes + window->next, LOG_LINE_LIMIT};
        }
        if (window->ended || !window_fill(window, deadline))
            return SLICE("");
    }
    return (struct slice){window->bytes + window->next, window->complete - window->next};
}

bool window_take_line(struct window *window, int64_t deadline, struct raw_line *line)
{
    struct slice lines = window_lines(window, deadline);
    if (lines.size == 0)
        return false;
    const char *newline = memchr(lines.data, '\n', lines.size);
    *line = (struct raw_line){newline ? slice_between(lines.data, newline) : lines, window->line,
                              !newline};
    window->next += line->text.size + (newline != NULL);
    window->line += newline != NULL;
    return true;
}

/* An offset within the first line of twice LOG_LONG_LINE, or in some earlier one of that length. */
static size_t find_long_line(struct slice lines)
{
    for (size_t at = 0; at + LOG_LONG_LINE <= lines.size; at += LOG_LONG_LINE)
        if (!memchr(lines.data + at, '\n', LOG_LONG_LINE))
            return at;
    return SLICE_NOT_FOUND;
}

bool window_seek_marker(struct window *window, bool or_long_line, int64_t deadline)
{
    window->silent = false;
    struct slice lines = window_lines(window, deadline);
    size_t hit = table_find_marker(lines), passed = lines.size;
    if (or_long_line && window->complete > window->next)
        hit = MIN(hit, find_long_line(slice_head(lines, hit)));
    if (hit != SLICE_NOT_FOUND) {
        const char *newline = memrchr(lines.data, '\n', hit);
        passed = newline ? (size_t)(newline + 1 - lines.data) : 0;
    } else if (lines.size > 0 && window->complete <= window->next) {
        passed -= PIECE_OVERLAP; /* a marker may lie across the end of the piece */
    }
    window->line += count_newlines(slice_head(lines, passed));
    window->next += passed;
    return hit != SLICE_NOT_FOUND;
}

void window_rewind(struct window *window, uint64_t position, size_t lines, uint64_t floor)
{
    /* Never further than HISTORY, so that the result does not depend on when the window slid. */
    floor = MAX(floor, position - MIN(position, HISTORY));
    size_t lowest = floor - MIN(floor, window->base);
    size_t start = position - MIN(position, window->base);
    for (; lines > 0 && start > lowest; lines--) {
        const char *newline = memrchr(window->bytes + lowest, '\n', start - 1 - lowest);
        start = newline ? (size_t)(newline + 1 - window->bytes) : lowest;
    }
    window->line -=
        count_newlines(slice_between(window->bytes + start, window->bytes + window->next));
    window->next = start;
}
