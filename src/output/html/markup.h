/*
 * Writes HTML and SVG. Markup comes only from a format, which is a string literal, and every
 * string put into it is escaped, so text from a log cannot become anything but text.
 */
#pragma once

#include "base/buffer.h"
#include "report/value.h"

/*
 * Knows %s, %d, %zu and %g. A string is safe in an element, or in an attribute between double
 * quotes; its control and bidi characters are spelled out, and NULL is empty.
 */
PRINTF_LIKE(2) void html_add(struct buffer *out, const char *format, ...);

/* A list, "ul" or "ol", of sentences. What stands between backquotes is set as code. */
void html_add_sentences(struct buffer *out, const char *element, const char *class_name,
                        const string_list *sentences);
/* Such a list in a card of its own, unless it is empty. */
void html_add_next_steps(struct buffer *out, const string_list *steps);

/* The inside of a <dl>. Values in a row with one name share it, and a long run is folded. */
void html_add_definitions(struct buffer *out, const pair_list *pairs);
