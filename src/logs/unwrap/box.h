/* The frame that k9s, Rich and other programs for terminals draw around text. */
#pragma once

#include "base/slice.h"

struct box_line {
    struct slice lead;   /* what stands before the box */
    struct slice inside; /* with its indentation and without padding; empty on a border */
};

/* False if the line is no part of a box. */
bool box_split(struct slice line, struct box_line *parts);
