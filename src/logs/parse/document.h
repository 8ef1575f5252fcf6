/*
 * A JSON document gathered from the lines of a log, which may have been cut anywhere. Its numbers
 * become strings, because Jansson refuses the unsigned 64-bit values that registers have.
 */
#pragma once

#include "base/buffer.h"
#include "logs/format.h"

#include <jansson.h>

enum { DOCUMENT_DEPTH_LIMIT = 32 };

/* The brackets that are open at some point of the text. */
struct document_place {
    size_t size, depth;
    char closers[DOCUMENT_DEPTH_LIMIT];
};

/* Start with a zeroed one. */
struct document {
    struct buffer text;
    struct document_place end;
    struct document_place whole; /* the last place before which no value is cut */
};

/* Returns whether the document needs more lines and can take them. */
bool document_add(struct document *document, struct slice line);

/* The document as far as it is whole, or NULL. Sets `was_cut` if that is not all of it. */
json_t *document_parse(struct document *document, bool *was_cut);

void document_free(struct document *document);

/*
 * Reads a whole document, of which `start` is the text from some key on, and `lead` what must have
 * stood before that. Keeps its lines, and marks the report if it is cut. May return NULL.
 */
json_t *document_read(struct log_reader *reader, const char *lead, struct slice start,
                      struct report *report);

/* A member as text, as a decimal number or as a hex one. The object may be NULL. */
struct slice document_text(const json_t *object, const char *key);
struct number document_number(const json_t *object, const char *key);
struct number document_address(const json_t *object, const char *key);
