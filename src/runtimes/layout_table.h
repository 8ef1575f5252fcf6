/*
 * The offsets of a runtime that does not describe itself, as tools/layouts writes them: a row for
 * each field and a column for each version. A field that a version lacks is 0.
 */
#pragma once

#include "target/target.h"

enum { LAYOUT_MOST_VERSIONS = 16 };

struct layout_row {
    size_t field; /* where its uint32_t is in the runtime's structure of offsets */
    uint32_t values[LAYOUT_MOST_VERSIONS];
};

struct layout_table {
    const char *versions[LAYOUT_MOST_VERSIONS];
    const struct layout_row *rows;
    size_t row_count;
};

static inline uint32_t *layout_field(void *offsets, const struct layout_row *row)
{
    return (uint32_t *)((char *)offsets + row->field);
}

/* Fills a structure of offsets from one version's column. False if the table has none for it. */
bool layout_table_select(const struct layout_table *table, const char *version, void *offsets);

/* How much larger the target's pthread_mutex_t is than it was where the tables were made. */
uint32_t layout_mutex_growth(const struct target *target);
