/* What masking secrets and removing identities share: a walk over a report, and an editor. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "report/fields.h"
#include "report/report.h"

#define MASK "***"

struct rewrite {
    struct report *report;
    VECTOR(struct slice) words; /* private text, to be masked wherever it shows */
    bool changed;
    struct map twins; /* those that this walk has been through */

    /* The string that is being edited, how much of it has been dealt with, and the result. */
    const char **text, *copied;
    struct buffer edited;
};

#define AUTO_REWRITE AUTO(rewrite_free)
void rewrite_free(struct rewrite *rewrite);

/* Visits each field of the report that is known and has some privacy. */
typedef void field_visitor(struct rewrite *rewrite, const struct field *field, void *member);
void rewrite_fields(struct rewrite *rewrite, field_visitor *visit);

/* Visits each string of one field, or each value if it has pairs, with the editor open on it. */
typedef void text_visitor(struct rewrite *rewrite, const char *text);
void rewrite_texts(struct rewrite *rewrite, const struct field *field, void *member,
                   text_visitor *visit);

/* Replacements go from left to right, and take effect when the editor is closed. */
void rewrite_open(struct rewrite *rewrite, const char **text);
void rewrite_replace(struct rewrite *rewrite, struct slice part, const char *replacement);
void rewrite_close(struct rewrite *rewrite);

/* The word must outlast the rewrite. */
void rewrite_add_word(struct rewrite *rewrite, struct slice word);
/* Masks each of the words where it is not a part of a longer one. */
text_visitor rewrite_mask_words;
