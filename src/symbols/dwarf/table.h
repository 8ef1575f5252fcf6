/*
 * All that one unit says about code addresses, boiled down to a few sorted arrays. A table is one
 * block of bytes without pointers, so the cache holds it just as it is. Since it may come from
 * there, looking something up trusts none of it.
 */
#pragma once

#include "base/buffer.h"
#include "symbols/dwarf/intervals.h"
#include "symbols/source_frame.h"

/* The source line of the code from `start` up to the next row. */
struct row {
    uint32_t start;
    uint32_t file; /* an offset in the text, or NOTHING between sequences */
    uint32_t line, discriminator;
};

/* A function, or a call that was inlined. */
struct scope {
    uint32_t names;  /* in the text: source_frame's `function`, and right after it `full_name` */
    uint32_t caller; /* an earlier scope, or NOTHING */
    uint32_t call_file, call_line, call_discriminator;
};

/* A table in the making, on the heap. */
struct table_draft {
    VECTOR(struct row) rows;
    boundary_list boundaries; /* their owners are scopes */
    VECTOR(struct scope) scopes;
    struct buffer text; /* strings, each with its NUL */
    uint16_t language;
};

/* Moves the draft into a table in the arena. The draft keeps its memory, for the next unit. */
struct slice table_finish(struct table_draft *draft, struct arena *arena);
void table_draft_free(struct table_draft *draft);

/* `offset` counts from the start of the module's code. The table must be aligned for uint32_t. */
size_t table_look_up(struct slice table, uint32_t offset,
                     struct source_frame frames[static SOURCE_FRAMES_MAX]);
