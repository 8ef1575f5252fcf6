/*
 * Where a container's runtime has split a long line, a marker may lie across two records, and no
 * search of the raw bytes finds it. So the end of a piece is kept, and tried before the next few.
 */
#pragma once

#include "logs/unwrap/pieces.h"

enum { SEAM_REACH = 64 }; /* more than a marker's length */

/* A zeroed struct has seen no piece. */
struct seam {
    char end[SEAM_REACH];
    size_t size;
    unsigned patience; /* how many more lines may come before the next piece */
    unsigned unsplit;  /* long lines in a row that were no pieces */
};

/* Whether a piece has been seen, and the next may be yet to come. */
static inline bool seam_is_open(const struct seam *seam)
{
    return seam->patience > 0;
}

/* False once the log has shown that its long lines are whole. */
bool seam_is_possible(const struct seam *seam);

/* Takes note of a record. True if it may be of a split line that has a marker in or before it. */
bool seam_shows_marker(struct seam *seam, const struct unpacked_line *line);

/* Takes note of a long JSON record without the cost of decoding it, if it plainly shows none. */
bool seam_skim(struct seam *seam, struct slice record);
