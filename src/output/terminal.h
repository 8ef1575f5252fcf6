/*
 * Lines for a terminal: colour where the style has it, columns that count characters, and
 * nothing from a target that a terminal would act on.
 */
#pragma once

#include "output/format.h"
#include "output/view/view.h"

enum ink { INK_PLAIN, INK_BOLD, INK_FAINT, INK_ALARM, INK_NATIVE, INK_MANAGED };

struct terminal {
    struct buffer *out;
    bool color;
    size_t width;
    size_t column;
};

struct terminal terminal_open(struct buffer *out, const struct output_style *style);

/* NULL writes nothing. */
void terminal_write(struct terminal *terminal, enum ink ink, const char *text);
/* Moves on to a column; where the line is past it, leaves a gap of two. */
void terminal_move_to(struct terminal *terminal, size_t column);
void terminal_end_line(struct terminal *terminal);
/* Writes words from `indent` on, over as many lines as they need, and ends the line. */
void terminal_write_wrapped(struct terminal *terminal, size_t indent, const char *text);

/* A line for each pair, in two columns. */
void terminal_write_pairs(struct terminal *terminal, size_t indent, const pair_list *pairs);
/* A stack's remarks, frames and registers, in columns. */
void terminal_write_stack(struct terminal *terminal, const struct stack_view *stack);
