/*
 * Patterns for the lines of a log, written like the printf formats that produced them. Matching
 * takes time linear in the line: an open-ended field ends at the first (or last) place where the
 * pattern fits as far as its next open-ended field, and is never tried again.
 *
 *   a space  one or more blanks
 *   %_       any blanks, also none
 *   %d       a decimal number, with or without a minus
 *   %x       a hex number, with or without 0x
 *   %w       a word: 1 to 256 bytes, up to a blank or the pattern's next character
 *   %s       any text, up to the first place where what follows fits; at the end, all the rest
 *   %S       the same, up to the last such place
 *   %$       the end of the line
 *   %%       a percent sign
 *
 * What follows %s or %S must start with a character or a space. Blanks round the line are ignored.
 */
#pragma once

#include "base/slice.h"

enum { MATCH_FIELD_LIMIT = 10 };

/* The fields %d, %x, %w, %s and %S, numbered together from 0. */
struct match {
    struct slice text[MATCH_FIELD_LIMIT];
    uint64_t number[MATCH_FIELD_LIMIT];
    const char *start; /* where in the line the match begins */
    struct slice rest; /* the line after it */
};

/* Whether the line starts with the pattern. `match` may be NULL. */
bool pattern_match(struct slice line, const char *pattern, struct match *match);
/* Whether the pattern, which must start with a character, occurs anywhere in the line. */
bool pattern_find(struct slice line, const char *pattern, struct match *match);

/* These try each pattern of a list, as WORDS() makes, and take the first that fits. */
bool pattern_match_any(struct slice line, const char *const *patterns, struct match *match);
bool pattern_find_any(struct slice line, const char *const *patterns, struct match *match);

/* Where in the line the first of the patterns that occurs begins, or NULL. */
const char *pattern_locate(struct slice line, const char *const *patterns);

/*
 * For lines that were run together: the length of the text before the earliest of the patterns, not
 * counting one at its very start.
 */
size_t pattern_split(struct slice line, const char *const *patterns);
