#include "symbols/dwarf/catalog.h"

#include "base/cursor.h"
#include "base/isal.h"
#include "base/memory.h"

/* The digit goes up whenever the layout changes, or what a table says for the same DWARF. */
#define MAGIC "INQSYM1"

/* Then come a stored_unit for each unit, the boundaries, a checksum of all that, and the tables. */
struct stored_header {
    char magic[sizeof MAGIC];
    uint64_t identity;
    uint32_t unit_count, boundary_count;
    uint64_t complete;
};

struct stored_unit {
    uint64_t offset;
    uint32_t table_size, checksum;
};

static uint32_t checksum(struct slice bytes)
{
    return crc32_gzip_refl(0, (const unsigned char *)bytes.data, bytes.size);
}

void catalog_free(struct catalog *catalog)
{
    vector_free(&catalog->units);
    vector_free(&catalog->boundaries);
    catalog->complete = false;
}

bool listed_unit_has_table(struct listed_unit *unit)
{
    if (EXCHANGE(unit->unchecked, false) && checksum(unit->table) != unit->checksum)
        unit->table = (struct slice){0};
    return unit->table.size > 0;
}

void catalog_write(struct catalog *catalog, uint64_t identity, struct buffer *head)
{
    struct stored_header header = {MAGIC, identity, (uint32_t)catalog->units.count,
                                   (uint32_t)catalog->boundaries.count, catalog->complete};
    buffer_add_bytes(head, &header, sizeof header);
    vector_for_each (unit, &catalog->units) {
        struct stored_unit stored = {unit->offset, (uint32_t)unit->table.size, unit->checksum};
        if (unit->table.size > 0 && !unit->unchecked)
            stored.checksum = checksum(unit->table);
        buffer_add_bytes(head, &stored, sizeof stored);
    }
    buffer_add_bytes(head, catalog->boundaries.items,
                     catalog->boundaries.count * sizeof(struct boundary));
    uint32_t sum = checksum(buffer_slice(head));
    buffer_add_bytes(head, &sum, sizeof sum);
}

static bool read_units(struct catalog *catalog, struct cursor list, struct cursor *tables)
{
    while (cursor_remaining(&list) > 0) {
        struct stored_unit stored;
        cursor_read(&list, &stored, sizeof stored);
        const char *table = cursor_take(tables, stored.table_size);
        if (!table || stored.table_size % sizeof(uint32_t) != 0)
            return false;
        *vector_push(NULL, &catalog->units) = (struct listed_unit){stored.offset,
                                                                   {table, stored.table_size},
                                                                   stored.checksum,
                                                                   stored.table_size > 0,
                                                                   false};
    }
    return true;
}

bool catalog_read(struct catalog *catalog, uint64_t identity, struct slice bytes)
{
    struct cursor cursor = cursor_over(bytes.data, bytes.size);
    struct stored_header header;
    cursor_read(&cursor, &header, sizeof header);
    struct cursor units =
        cursor_split(&cursor, (uint64_t)header.unit_count * sizeof(struct stored_unit));
    struct cursor boundaries =
        cursor_split(&cursor, (uint64_t)header.boundary_count * sizeof(struct boundary));
    struct slice head = slice_head(bytes, cursor.position);
    uint32_t sum = cursor_u32(&cursor);

    if (cursor.failed || memcmp(header.magic, MAGIC, sizeof MAGIC) != 0 ||
        header.identity != identity || sum != checksum(head) ||
        !read_units(catalog, units, &cursor)) {
        catalog_free(catalog);
        return false;
    }
    catalog->boundaries.count = catalog->boundaries.capacity = header.boundary_count;
    catalog->boundaries.items = xmalloc(boundaries.size + 1);
    cursor_read(&boundaries, catalog->boundaries.items, boundaries.size);
    catalog->complete = header.complete;
    return true;
}
