#include "symbols/elf/symbol_table.h"

#include "base/cursor.h"
#include "base/memory.h"
#include "symbols/elf/dynamic.h"

#include <limits.h>

/* How many labels may lie between an address and the start of the function around it. */
enum { MOST_NESTED_LABELS = 64 };

/* An index by name costs about as much as a few searches without one. */
enum { MOST_SEARCHES_THROUGH = 32 };

struct placed_symbol {
    uint64_t address;
    uint32_t index;
    uint32_t file; /* the name of the last STT_FILE entry before it */
};

struct symbol_table {
    const struct elf_file *file;
    Elf_Data *entries;
    struct slice names; /* ends with a NUL */
    uint32_t count;

    /* Bucket b begins at placed[buckets[b]], and holds the addresses lowest + (b << shift) on. */
    struct placed_symbol *placed;
    uint32_t *buckets;
    uint64_t lowest;
    unsigned shift;
    struct arena unversioned;

    /* Entries whose names hash alike, from the last to the first. Entry 0, which is null, ends
     * each. */
    uint32_t *chain_starts, *chain_links;
    unsigned searches_through;
};

static Elf_Data *find_entries(const struct elf_file *file, uint32_t type, struct slice *names)
{
    if (type == SHT_DYNSYM && file->sections.count == 0)
        return dynamic_symbols(file, names);
    for (size_t index = 0; index < file->sections.count; index++) {
        const GElf_Shdr *header = &file->sections.items[index].header;
        if (header->sh_type == type && header->sh_link < file->sections.count) {
            *names = file->sections.items[header->sh_link].bytes;
            return elf_getdata(elf_getscn(file->elf, index), NULL);
        }
    }
    return NULL;
}

struct symbol_table *symbol_table_open(const struct elf_file *file, uint32_t type)
{
    struct slice names;
    Elf_Data *entries = find_entries(file, type, &names);
    if (!entries || names.size == 0 || names.data[names.size - 1] != '\0')
        return NULL;
    size_t count = entries->d_size / gelf_fsize(file->elf, ELF_T_SYM, 1, EV_CURRENT);
    struct symbol_table *table = heap_new(struct symbol_table);
    *table = (struct symbol_table){
        .file = file, .entries = entries, .names = names, .count = MIN(count, INT_MAX)};
    return table;
}

void symbol_table_close(struct symbol_table *table)
{
    if (!table)
        return;
    free(table->placed);
    free(table->buckets);
    free(table->chain_starts);
    free(table->chain_links);
    arena_free(&table->unversioned);
    free(table);
}

static const char *name_at(const struct symbol_table *table, uint32_t offset)
{
    return offset < table->names.size ? table->names.data + offset : "";
}

static bool is_function(const GElf_Sym *entry)
{
    return GELF_ST_TYPE(entry->st_info) == STT_FUNC ||
           GELF_ST_TYPE(entry->st_info) == STT_GNU_IFUNC;
}

/* Where the section headers are missing, a stand-in that is loaded and empty. */
static const GElf_Shdr *section_of(const struct symbol_table *table, const GElf_Sym *entry)
{
    static const GElf_Shdr unknown = {.sh_flags = SHF_ALLOC};
    const struct elf_file *file = table->file;
    return entry->st_shndx < file->sections.count ? &file->sections.items[entry->st_shndx].header
                                                  : &unknown;
}

/* Reads an entry, and says whether it names a place in memory. If so, st_value is its address. */
static bool read_entry(const struct symbol_table *table, uint32_t index, GElf_Sym *entry)
{
    const struct elf_file *file = table->file;
    if (!gelf_getsym(table->entries, (int)index, entry))
        *entry = (GElf_Sym){0};
    const GElf_Shdr *section = section_of(table, entry);
    if (entry->st_name == 0 || entry->st_shndx == SHN_UNDEF || entry->st_shndx >= SHN_LORESERVE ||
        !(section->sh_flags & SHF_ALLOC))
        return false;

    if (file->header.e_type == ET_REL)
        entry->st_value += section->sh_addr;
    if (file->header.e_machine == EM_ARM && is_function(entry))
        entry->st_value &= ~UINT64_C(1); /* set for Thumb code */
    /* On ARM and RISC-V, $x and $d only mark where code and data begin. */
    if (GELF_ST_TYPE(entry->st_info) == STT_NOTYPE)
        return *name_at(table, entry->st_name) != '$';
    return is_function(entry) || GELF_ST_TYPE(entry->st_info) == STT_OBJECT;
}

static struct symbol symbol_of(const struct symbol_table *table, const GElf_Sym *entry)
{
    return (struct symbol){name_at(table, entry->st_name), entry->st_value, entry->st_size,
                           is_function(entry)};
}

struct index_range {
    uint32_t start, end;
};

/* Of the name without its version. */
static uint32_t gnu_hash(const char *name)
{
    enum { SEED = 5381, FACTOR = 33 };
    uint32_t hash = SEED;
    for (; *name && *name != '@'; name++)
        hash = hash * FACTOR + (uint8_t)*name;
    return hash;
}

/* The entries that may have the name: for exported symbols, one chain of the loader's own table. */
static struct index_range find_candidates(const struct symbol_table *table, const char *name)
{
    const struct elf_file *file = table->file;
    struct slice bytes = elf_file_section_bytes(file, ".gnu.hash");
    struct cursor hashes = cursor_over(bytes.data, bytes.size);
    uint32_t bucket_count = cursor_u32(&hashes), first_hashed = cursor_u32(&hashes);
    if (bucket_count == 0 || table->names.data != elf_file_section_bytes(file, ".dynstr").data ||
        file->header.e_ident[EI_DATA] != ELFDATA2LSB)
        return (struct index_range){0, table->count};

    uint64_t filter_size = cursor_u32(&hashes) * gelf_fsize(file->elf, ELF_T_ADDR, 1, EV_CURRENT);
    cursor_take(&hashes, sizeof(uint32_t) + filter_size);
    struct cursor bucket = hashes;
    cursor_take(&bucket, gnu_hash(name) % bucket_count * sizeof(uint32_t));
    uint32_t start = cursor_u32(&bucket), last = start;
    if (start == 0 || start < first_hashed)
        return (struct index_range){0};
    cursor_take(&hashes, ((uint64_t)bucket_count + start - first_hashed) * sizeof(uint32_t));
    while (!(cursor_u32(&hashes) & 1) && !hashes.failed)
        last++;
    return (struct index_range){start, MIN(last + 1, table->count)};
}

static bool read_if_named(const struct symbol_table *table, uint32_t index, struct slice name,
                          struct symbol *symbol)
{
    GElf_Sym entry;
    if (!read_entry(table, index, &entry))
        return false;
    const char *candidate = name_at(table, entry.st_name);
    if (*candidate != *name.data || strncmp(candidate, name.data, name.size) != 0 ||
        (candidate[name.size] != '\0' && candidate[name.size] != '@'))
        return false;
    *symbol = symbol_of(table, &entry);
    return true;
}

static void fill_chains(struct symbol_table *table)
{
    table->chain_starts = xcalloc(table->count, sizeof *table->chain_starts);
    table->chain_links = xcalloc(table->count, sizeof *table->chain_links);
    for (uint32_t index = 1; index < table->count; index++) {
        GElf_Sym entry;
        if (!read_entry(table, index, &entry))
            continue;
        uint32_t chain = gnu_hash(name_at(table, entry.st_name)) % table->count;
        table->chain_links[index] = EXCHANGE(table->chain_starts[chain], index);
    }
}

/* It goes backwards, since global symbols come last and win over local ones. */
bool symbol_table_find(struct symbol_table *table, const char *name, struct symbol *symbol)
{
    if (!table || table->count == 0)
        return false;
    struct slice wanted = slice_of(name);
    struct index_range range = find_candidates(table, name);
    bool reads_all = range.end - range.start == table->count;
    if (reads_all && !table->chain_starts && ++table->searches_through > MOST_SEARCHES_THROUGH)
        fill_chains(table);

    if (table->chain_starts) {
        uint32_t index = table->chain_starts[gnu_hash(name) % table->count];
        while (index && !read_if_named(table, index, wanted, symbol))
            index = table->chain_links[index];
        return index != 0;
    }
    for (uint32_t index = range.end; index-- > range.start;)
        if (read_if_named(table, index, wanted, symbol))
            return true;
    return false;
}

static size_t bucket_of(const struct symbol_table *table, uint64_t address)
{
    return MIN((address - table->lowest) >> table->shift, table->count);
}

static void fill_buckets(struct symbol_table *table)
{
    AUTO_FREE struct placed_symbol *listed = xcalloc(table->count + 1, sizeof *listed);
    uint32_t count = 0, file = 0;
    uint64_t lowest = UINT64_MAX, highest = 0;
    for (uint32_t index = 0; index < table->count; index++) {
        GElf_Sym entry;
        if (read_entry(table, index, &entry)) {
            listed[count++] = (struct placed_symbol){entry.st_value, index, file};
            lowest = MIN(lowest, entry.st_value);
            highest = MAX(highest, entry.st_value);
        } else if (GELF_ST_TYPE(entry.st_info) == STT_FILE) {
            file = entry.st_name;
        }
    }
    table->lowest = lowest;
    while (count > 0 && (highest - lowest) >> table->shift > count)
        table->shift++;

    table->buckets = xcalloc(table->count + 2, sizeof *table->buckets);
    table->placed = xcalloc(count + 1, sizeof *table->placed);
    for (uint32_t i = 0; i < count; i++)
        table->buckets[bucket_of(table, listed[i].address)]++;
    for (uint32_t bucket = 0; bucket <= table->count; bucket++)
        table->buckets[bucket + 1] += table->buckets[bucket];
    for (uint32_t i = count; i-- > 0;)
        table->placed[--table->buckets[bucket_of(table, listed[i].address)]] = listed[i];
}

/* The symbols that share an address are those of first..end that have it, in the table's order. */
struct aliases {
    uint64_t address;
    const struct placed_symbol *first, *end;
};

/* Finds the highest address with a symbol that is not above `address`. */
static bool find_aliases(struct symbol_table *table, uint64_t address, struct aliases *aliases)
{
    if (!table)
        return false;
    if (!table->buckets)
        fill_buckets(table);
    if (address < table->lowest)
        return false;

    for (uint32_t end = table->buckets[bucket_of(table, address) + 1]; end > 0;) {
        uint32_t first = table->buckets[bucket_of(table, table->placed[end - 1].address)];
        bool found = false;
        *aliases = (struct aliases){0, &table->placed[first], &table->placed[end]};
        for (const struct placed_symbol *placed = aliases->first; placed < aliases->end; placed++) {
            if (placed->address <= address) {
                aliases->address = MAX(aliases->address, placed->address);
                found = true;
            }
        }
        if (found)
            return true;
        end = first;
    }
    return false;
}

/* A symbol without a size is taken to reach to the next one, but not out of its section. */
static bool entry_covers(const struct symbol_table *table, const GElf_Sym *entry, uint64_t address)
{
    const GElf_Shdr *section = section_of(table, entry);
    return entry->st_size ? address - entry->st_value < entry->st_size
                          : address - section->sh_addr < section->sh_size;
}

/* Lower is better. Each test outweighs all that follow it. */
static uint64_t obscurity(const struct symbol_table *table, const GElf_Sym *entry)
{
    const char *name = name_at(table, entry->st_name);
    const char *version = strchr(name, '@');
    uint64_t score = entry->st_size == 0;
    score = score << 1 | (GELF_ST_BIND(entry->st_info) == STB_LOCAL);
    score = score << 1 | (version && version[1] != '@');
    score = score << 2 | MIN(strspn(name, "_"), 3);
    score = score << 16 | MIN(strcspn(name, "@"), UINT16_MAX);
    return score << 1 | (GELF_ST_BIND(entry->st_info) == STB_WEAK);
}

static bool best_alias(const struct symbol_table *table, const struct aliases *aliases,
                       uint64_t address, GElf_Sym *best)
{
    bool found = false;
    for (const struct placed_symbol *placed = aliases->first; placed < aliases->end; placed++) {
        GElf_Sym entry;
        if (placed->address != aliases->address || !read_entry(table, placed->index, &entry) ||
            !entry_covers(table, &entry, address))
            continue;
        if (!found || obscurity(table, &entry) < obscurity(table, best))
            *best = entry;
        found = true;
    }
    return found;
}

/* Trades a label without a size for the function that it is in, if it is in one. */
static void prefer_enclosing(struct symbol_table *table, uint64_t address, GElf_Sym *best)
{
    struct aliases aliases = {.address = best->st_value};
    for (int i = 0; i < MOST_NESTED_LABELS && best->st_size == 0 && aliases.address > 0; i++) {
        GElf_Sym outer;
        if (!find_aliases(table, aliases.address - 1, &aliases) ||
            !best_alias(table, &aliases, address, &outer))
            return;
        if (outer.st_size > 0)
            *best = outer;
    }
}

bool symbol_table_covering(struct symbol_table *table, uint64_t address, struct symbol *symbol)
{
    struct aliases aliases;
    GElf_Sym best;
    if (!find_aliases(table, address, &aliases) || !best_alias(table, &aliases, address, &best))
        return false;
    prefer_enclosing(table, address, &best);

    *symbol = symbol_of(table, &best);
    /* Only a linker adds versions; in a JIT's object, an @ is part of the name. */
    if (table->file->header.e_type != ET_REL && strchr(symbol->name, '@'))
        symbol->name = arena_slice(&table->unversioned, slice_before(slice_of(symbol->name), "@"));
    return true;
}

bool symbol_table_nearest(struct symbol_table *table, uint64_t address, struct symbol *symbol,
                          const char **file)
{
    struct aliases aliases;
    if (!find_aliases(table, address, &aliases))
        return false;

    GElf_Sym best = {0};
    uint32_t best_file = 0;
    for (const struct placed_symbol *placed = aliases.first; placed < aliases.end; placed++) {
        GElf_Sym entry;
        if (placed->address == aliases.address && read_entry(table, placed->index, &entry) &&
            entry.st_size >= best.st_size) {
            best = entry;
            best_file = placed->file;
        }
    }
    if (!entry_covers(table, &best, address))
        return false;
    *symbol = symbol_of(table, &best);
    *file = GELF_ST_BIND(best.st_info) == STB_LOCAL && best_file ? name_at(table, best_file) : NULL;
    return true;
}
