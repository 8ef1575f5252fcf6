#include "symbols/elf/dynamic.h"

#include "base/cursor.h"

struct tables {
    uint64_t symbols, names, names_size, hash, gnu_hash;
    uint64_t relocations, relocations_size, nameless_count; /* those without a symbol come first */
    uint64_t calls, calls_size;                             /* the relocations of the PLT */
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
    const struct {
        int64_t tag;
        uint64_t *value;
    } wanted[] = {
        {DT_SYMTAB, &tables.symbols},
        {DT_STRTAB, &tables.names},
        {DT_STRSZ, &tables.names_size},
        {DT_HASH, &tables.hash},
        {DT_GNU_HASH, &tables.gnu_hash},
        {DT_RELA, &tables.relocations},
        {DT_RELASZ, &tables.relocations_size},
        {DT_RELACOUNT, &tables.nameless_count},
        {DT_JMPREL, &tables.calls},
        {DT_PLTRELSZ, &tables.calls_size},
    };
    Elf_Data *entries = dynamic_entries(file);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(entries, i, &entry) && entry.d_tag != DT_NULL; i++)
        array_for_each (row, wanted)
            if (row->tag == entry.d_tag)
                *row->value = entry.d_un.d_val;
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

static const char *name_at(struct slice names, uint64_t offset)
{
    struct slice rest = slice_from(names, offset);
    return rest.size > 0 && memchr(rest.data, '\0', rest.size) ? rest.data : NULL;
}

bool dynamic_imports_any(const struct elf_file *file, const char *const *names)
{
    struct slice strings;
    Elf_Data *symbols = dynamic_symbols(file, &strings);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++)
        if (symbol.st_shndx == SHN_UNDEF &&
            slice_is_any(slice_of(name_at(strings, symbol.st_name)), names))
            return true;
    return false;
}

struct dependencies dynamic_dependencies(const struct elf_file *file, struct arena *arena)
{
    struct dependencies dependencies = {0};
    struct tables tables = find_tables(file);
    struct slice names = elf_file_bytes_at(file, tables.names - find_bias(file, &tables));
    Elf_Data *entries = dynamic_entries(file);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(entries, i, &entry) && entry.d_tag != DT_NULL; i++) {
        if (entry.d_tag == DT_SONAME)
            dependencies.soname = name_at(names, entry.d_un.d_val);
        else if (entry.d_tag == DT_RUNPATH || (entry.d_tag == DT_RPATH && !dependencies.run_path))
            dependencies.run_path = name_at(names, entry.d_un.d_val);
        else if (entry.d_tag == DT_NEEDED && name_at(names, entry.d_un.d_val))
            vector_append(arena, &dependencies.needed, name_at(names, entry.d_un.d_val));
    }
    return dependencies;
}

static void add_slots(const struct elf_file *file, struct slice relocations, struct arena *arena,
                      slot_list *slots)
{
    struct slice names;
    Elf_Data *symbols = dynamic_symbols(file, &names);
    struct cursor rest = cursor_over(relocations.data, relocations.size);
    for (Elf64_Rela relocation; cursor_read(&rest, &relocation, sizeof relocation);) {
        GElf_Sym symbol;
        if (relocation.r_addend != 0 ||
            !gelf_getsym(symbols, (int)ELF64_R_SYM(relocation.r_info), &symbol))
            continue;
        struct dynamic_slot slot = {
            .name = name_at(names, symbol.st_name),
            .address = relocation.r_offset,
            .defined = symbol.st_shndx != SHN_UNDEF,
            .weak = GELF_ST_BIND(symbol.st_info) != STB_GLOBAL,
        };
        if (slot.name && *slot.name && GELF_ST_TYPE(symbol.st_info) != STT_TLS)
            vector_append(arena, slots, slot);
    }
}

slot_list dynamic_slots(const struct elf_file *file, struct arena *arena)
{
    slot_list slots = {0};
    struct tables tables = find_tables(file);
    uint64_t bias = find_bias(file, &tables);
    struct slice calls = elf_file_bytes_at(file, tables.calls - bias);
    struct slice others =
        slice_head(elf_file_bytes_at(file, tables.relocations - bias), tables.relocations_size);
    add_slots(file, slice_head(calls, tables.calls_size), arena, &slots);
    add_slots(file, slice_from(others, tables.nameless_count * sizeof(Elf64_Rela)), arena, &slots);
    return slots;
}
