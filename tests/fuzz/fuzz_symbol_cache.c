/* A file of the symbol cache. No mutation gets past its checksums, so tables are also read bare. */
#include "symbols/dwarf/catalog.h"
#include "symbols/dwarf/table.h"

enum { IDENTITY = 1, OFFSET_LIMIT = 256, OFFSET_STEP = 7 };

static void look_up_in(struct slice table)
{
    for (uint32_t offset = 0; offset < OFFSET_LIMIT; offset += OFFSET_STEP) {
        struct source_frame frames[SOURCE_FRAMES_MAX];
        for (size_t i = table_look_up(table, offset, frames); i-- > 0;) {
            UNUSED volatile size_t length = slice_of(frames[i].function).size +
                                            slice_of(frames[i].full_name).size +
                                            slice_of(frames[i].file).size;
        }
    }
}

static bool read_catalog(struct slice bytes)
{
    AUTO(catalog_free) struct catalog catalog = {0};
    if (!catalog_read(&catalog, IDENTITY, bytes))
        return false;
    vector_for_each (unit, &catalog.units)
        if (listed_unit_has_table(unit))
            look_up_in(unit->table);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice input = {(const char *)data, size};
    read_catalog(input);

    AUTO(catalog_free) struct catalog catalog = {0};
    struct slice table = slice_head(input, size - size % sizeof(uint32_t));
    vector_push(NULL, &catalog.units)->table = table;
    AUTO_BUFFER struct buffer file = {0};
    catalog_write(&catalog, IDENTITY, &file);
    buffer_add_slice(&file, table);
    look_up_in(input);
    if (!read_catalog(buffer_slice(&file)))
        abort();
    /* Cut anywhere, it must be refused. */
    if (size > 0 && read_catalog(slice_head(buffer_slice(&file), data[0] % file.size)))
        abort();
    return 0;
}
