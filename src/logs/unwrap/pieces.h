/* Long lines that a container's runtime has split into several records, made whole again. */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"
#include "logs/records/entry.h"

/* A message as it came out of its record. */
struct unpacked_line {
    struct slice text;
    struct envelope envelope;
    uint64_t file_line;
    bool unterminated;
};

/* A zeroed struct holds nothing. */
struct pieces {
    VECTOR(struct begun_line) begun; /* one for each writer that is within a line */
    struct buffer whole;
};

/*
 * Keeps the line and returns false if more of it is to come. Otherwise puts what was kept of it in
 * front; its text then lasts until the next call.
 */
bool pieces_join(struct pieces *pieces, struct unpacked_line *line);

/* Takes a line whose end never came, if there is one. */
bool pieces_take_unfinished(struct pieces *pieces, struct unpacked_line *line);

void pieces_free(struct pieces *pieces);
