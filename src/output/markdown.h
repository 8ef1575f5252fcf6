/* Markdown in which a target's text stays text: it can make no link, tag, mention or table cell. */
#pragma once

#include "output/view.h"

#include "base/buffer.h"

/* Adds text on the current line. What stands between backquotes stays code. */
void markdown_add_text(struct buffer *out, const char *text);
/* Adds a stack as a fenced block. */
void markdown_add_stack(struct buffer *out, const struct stack_view *stack);
