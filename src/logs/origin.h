/*
 * What only the engine knows of an incident: where in the file it stands, and what its wrapping
 * says. A report gets this last, once its pieces are joined.
 */
#pragma once

#include "logs/exports/export.h"
#include "logs/reader.h"

struct origin {
    uint64_t number;    /* of its first line, as the scan counts them */
    uint64_t file_line; /* which differs in an export */
    int64_t pid;        /* of the process that wrote it; 0 if unknown */
};

typedef VECTOR(struct origin) origin_list;

struct origin origin_of(const struct log_reader *reader);

/* Takes the report's origin from the list, and forgets those before it. */
void origin_apply(origin_list *origins, struct wrapping wrapping, struct report *report);

/* A full disk explains a fault in a mapped file, whoever nearby complained of it, and when. */
void origin_add_full_disk(struct log_reader *reader);
