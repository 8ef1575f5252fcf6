#include "symbols/elf/dynamic.h"

#include "base/cursor.h"

struct tables {
    uint64_t symbols, names, names_size, hash, gnu_hash;
};

static Elf_Data *dynamic_entries(const struct elf_file *file)
{
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(file->elf, index, &segment); index++)
        if (segment.p_type == PT_DYNAMIC)
            return elf_getdata_rawchunk(file->elf, (int64_t)segment.p_offset, segment.p_filesz,
                                        ELF_T_DYN);
    return NULL;
}

static struct tables find_tables(const struct elf_file *file)
{
    struct tables tables = {0};
    Elf_Data *entries = dynamic_entries(file);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(entries, i, &entry) && entry.d_tag != DT_NULL; i++) {
        if (entry.d_tag == DT_SYMTAB)
            tables.symbols = entry.d_un.d_ptr;
        else if (entry.d_tag == DT_STRTAB)
            tables.names = entry.d_un.d_ptr;
        else if (entry.d_tag == DT_STRSZ)
            tables.names_size = entry.d_un.d_val;
        else if (entry.d_tag == DT_HASH)
            tables.hash = entry.d_un.d_ptr;
        else if (entry.d_tag == DT_GNU_HASH)
            tables.gnu_hash = entry.d_un.d_ptr;
    }
    return tables;
}

/*
 * In memory, glibc has added the load address to these pointers. Linkers put the first of the
 * tables in the first page, which gives that address away.
 */
static uint64_t find_bias(const struct elf_file *file, const struct tables *tables)
{
    if (elf_file_bytes_at(file, tables->symbols).size > 0)
        return 0;
    uint64_t first = MIN(tables->gnu_hash ?: UINT64_MAX, tables->hash ?: UINT64_MAX);
    return (MIN(first, tables->symbols) & -LOAD_ALIGNMENT) - elf_file_link_base(file);
}

static struct cursor cursor_at(const struct elf_file *file, uint64_t address)
{
    struct slice bytes = elf_file_bytes_at(file, address);
    return cursor_over(bytes.data, bytes.size);
}

/* Nothing states their number: it is where the chain that starts last has its end mark. */
static uint64_t count_by_gnu_hash(const struct elf_file *file, struct cursor table)
{
    uint32_t bucket_count = cursor_u32(&table), first_hashed = cursor_u32(&table);
    uint64_t filter_size = cursor_u32(&table) * gelf_fsize(file->elf, ELF_T_ADDR, 1, EV_CURRENT);
    cursor_take(&table, sizeof(uint32_t) + filter_size);
    uint64_t last = 0;
    for (uint32_t i = 0; i < bucket_count && !table.failed; i++) {
        uint32_t start = cursor_u32(&table);
        last = MAX(last, start);
    }
    if (last < first_hashed)
        return first_hashed;
    cursor_take(&table, (last - first_hashed) * sizeof(uint32_t));
    while (!(cursor_u32(&table) & 1) && !table.failed)
        last++;
    return table.failed ? 0 : last + 1;
}

static uint64_t count_by_hash(struct cursor table)
{
    cursor_take(&table, sizeof(uint32_t)); /* the number of buckets */
    return cursor_u32(&table);
}

Elf_Data *dynamic_symbols(const struct elf_file *file, struct slice *names)
{
    struct tables tables = find_tables(file);
    uint64_t bias = find_bias(file, &tables);
    struct slice symbols = elf_file_bytes_at(file, tables.symbols - bias);
    *names = slice_head(elf_file_bytes_at(file, tables.names - bias), tables.names_size);
    if (!tables.symbols || symbols.size == 0 || slice_at(*names, 0) != '\0')
        return NULL;

    uint64_t count = tables.gnu_hash
                         ? count_by_gnu_hash(file, cursor_at(file, tables.gnu_hash - bias))
                         : count_by_hash(cursor_at(file, tables.hash - bias));
    return elf_getdata_rawchunk(file->elf, symbols.data - file->image.data,
                                gelf_fsize(file->elf, ELF_T_SYM, count, EV_CURRENT), ELF_T_SYM);
}
