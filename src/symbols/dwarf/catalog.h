/*
 * What has been learnt of a file's DWARF so far: which unit each address belongs to, and the table
 * of each unit that has been read. It is what the cache keeps between runs.
 */
#pragma once

#include "base/buffer.h"
#include "symbols/dwarf/intervals.h"

struct listed_unit {
    uint64_t offset;    /* in .debug_info */
    struct slice table; /* empty until the unit has been read */
    uint32_t checksum;  /* of a table from the cache */
    bool unchecked;     /* it has not been compared with that yet */
    bool wanted;
};

/* The vectors are on the heap. */
struct catalog {
    VECTOR(struct listed_unit) units;
    boundary_list boundaries; /* their owners are units */
    bool complete;            /* it has the units that .debug_aranges leaves out */
};

void catalog_free(struct catalog *catalog);

/* Forgets a table from the cache that turns out to be damaged. */
bool listed_unit_has_table(struct listed_unit *unit);

/*
 * As bytes: catalog_write() fills `head`, which the tables then follow in the order of the units.
 * catalog_read() refuses what was written for another `identity`, and points into `bytes`.
 */
void catalog_write(struct catalog *catalog, uint64_t identity, struct buffer *head);
bool catalog_read(struct catalog *catalog, uint64_t identity, struct slice bytes);
