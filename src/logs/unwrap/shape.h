/*
 * The fields of a prefix, and when two of them are the same. Clocks, log levels and a logger's line
 * numbers change from line to line and mean nothing. Any other number may be a rank, a pid or a
 * replica, so it does not change a field's shape but is part of its identity.
 */
#pragma once

#include "base/slice.h"

/* Takes the text up to the next space, and the space. Padding, as in "[ 12.5]", ends no field. */
struct slice shape_take_field(struct slice *text);

/* Takes from the front of `text` what has the shape of `model`, and mixes it into `identity`. */
bool shape_take(struct slice *text, struct slice model, uint64_t *identity);

bool shape_has_clock(struct slice field);

/* Whether the text begins with the punctuation of the model, with any words between. */
bool shape_begins_alike(struct slice text, struct slice model);
