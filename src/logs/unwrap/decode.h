/*
 * Undoes whatever can be undone by looking at one raw line alone: JSON records, quoted-printable,
 * folded newlines, terminal codes, HTML and Markdown's fences. What needs the neighbours too
 * is the business of logs/unwrap/prefix.h.
 */
#pragma once

#include "logs/unwrap/envelope.h"

/* A zeroed struct is ready for use. */
struct decoder {
    bool quoted_printable;
    struct buffer text, spare;
};

/* Whether the start of a file shows it to be quoted-printable mail. */
bool decode_detect_quoted_printable(struct slice head);

/*
 * Text whose only control characters are tabs and newlines, since one raw line may hold several.
 * Bytes that are not UTF-8 stay as they are. It lasts until the next call.
 */
struct slice decode_line(struct decoder *decoder, struct slice raw, struct envelope *envelope);

void decoder_free(struct decoder *decoder);
