/* A record whose named fields come one at a time, in text that is gone before the last has come. */
#pragma once

#include "logs/exports/batch.h"

/* A zeroed struct has no fields. */
struct fields {
    struct log_entry entry;
    struct buffer message;
    uint64_t line; /* in the file, of the message */
};

void fields_add(struct fields *fields, struct slice name, struct slice value,
                const struct batch *batch);

/* Adds the record to the batch, if it has a message, and begins the next. */
void fields_finish(struct fields *fields, struct batch *batch);

void fields_free(struct fields *fields);
