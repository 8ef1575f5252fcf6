/*
 * Undoes whatever can be undone by looking at one raw line alone: JSON records, quoted-printable,
 * folded newlines, terminal codes, boxes, HTML and Markdown's fences. What needs the neighbours too
 * is the business of logs/unwrap/prefix.h.
 */
#pragma once

#include "logs/unwrap/pieces.h"
#include "logs/window.h"

/* A zeroed struct is ready for use. */
struct decoder {
    bool quoted_printable;
    bool tagged; /* the lines come from logs/exports/export.h */
    struct buffer text, spare;
};

/* Whether the start of a file shows it to be quoted-printable mail. */
bool decode_detect_quoted_printable(struct slice head);

/* Takes the message out of its record, and out of any within that. It lasts until the next call. */
struct unpacked_line decode_record(struct decoder *decoder, const struct raw_line *raw);

/* The same for a message that came in pieces, once it is whole. */
void decode_inner_records(struct decoder *decoder, struct unpacked_line *line);

/*
 * Text whose only control characters are tabs and newlines, since one raw line may hold several.
 * Bytes that are not UTF-8 stay as they are. It lasts until the next call.
 */
struct slice decode_text(struct decoder *decoder, struct slice text);

void decoder_free(struct decoder *decoder);
