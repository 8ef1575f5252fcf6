#include "runtimes/layout_table.h"

#include "base/cstring.h"
#include "target/libc.h"

enum { TABLES_MUTEX_SIZE = 40 }; /* on x86-64 */

bool layout_table_select(const struct layout_table *table, const char *version, void *offsets)
{
    for (size_t column = 0; column < LAYOUT_MOST_VERSIONS; column++) {
        if (!string_equals(table->versions[column], version))
            continue;
        for (size_t i = 0; i < table->row_count; i++)
            *layout_field(offsets, &table->rows[i]) = table->rows[i].values[column];
        return true;
    }
    return false;
}

uint32_t layout_mutex_growth(const struct target *target)
{
    return (uint32_t)target_libc_abi(target)->mutex_size - TABLES_MUTEX_SIZE;
}
