#include "symbols/dwarf/index.h"

#include "base/memory.h"
#include "symbols/cache.h"
#include "symbols/dwarf/line_program.h"
#include "symbols/dwarf/ranges.h"
#include "symbols/dwarf/scopes.h"
#include "symbols/dwarf/split.h"
#include "symbols/dwarf/unit_ranges.h"

enum {
    /* Who has wanted this many units, and this share of all, will want the rest. */
    MANY_UNITS = 64,
    LARGE_SHARE = 4,
    /* Less than this is read again about as quickly as the cache is written. */
    WORTH_CACHING = 1 * MIB,
};

struct dwarf_index {
    struct dwarf_file *file;
    const char *program;
    struct catalog catalog;
    struct cache_entry cached;
    size_t wanted_count; /* of units, so far */
    bool wants_all;
    struct table_draft draft;
    struct arena tables;
};

struct dwarf_index *dwarf_index_open(struct elf_file *elf, const char *program,
                                     struct finder *finder)
{
    struct dwarf_index *index = heap_new(struct dwarf_index);
    index->file = dwarf_file_open(elf, finder);
    index->program = program;
    index->cached = cache_open(elf, finder_search(finder)->cache_size);
    if (!catalog_read(&index->catalog, elf->identity, index->cached.bytes))
        unit_ranges_read(index->file, &index->catalog);
    return index;
}

static void save_catalog(struct dwarf_index *index)
{
    uint64_t work = 0;
    array_for_each (section, index->file->sections)
        work += section->work;
    /* What lacks a part must not outlast that part's arrival, nor hide the complaint. */
    if (!index->cached.path || work < MAX(WORTH_CACHING, index->cached.bytes.size / 8) ||
        dwarf_file_problem(index->file))
        return;

    AUTO_BUFFER struct buffer head = {0};
    catalog_write(&index->catalog, index->file->elf->identity, &head);
    AUTO_VECTOR VECTOR(struct slice) pieces = {0};
    vector_append(NULL, &pieces, buffer_slice(&head));
    vector_for_each (unit, &index->catalog.units)
        if (unit->table.size > 0)
            vector_append(NULL, &pieces, unit->table);
    cache_replace(&index->cached, pieces.items, pieces.count);
}

void dwarf_index_close(struct dwarf_index *index)
{
    if (!index)
        return;
    save_catalog(index);
    cache_close(&index->cached);
    catalog_free(&index->catalog);
    table_draft_free(&index->draft);
    arena_free(&index->tables);
    dwarf_file_close(index->file);
    free(index);
}

static void draft_unit(struct dwarf_index *index, const struct dwarf_unit *unit)
{
    AUTO(line_header_free) struct line_header lines;
    if (line_header_read(&lines, unit))
        line_program_run(&lines, &index->draft);

    AUTO(split_unit_close) struct split_unit split = {0};
    if (entry_has(&unit->root, ATTRIBUTE_SPLIT_NAME) &&
        split_unit_open(&split, unit, index->program))
        unit = &split.unit;
    index->draft.language = (uint16_t)entry_value(&unit->root, ATTRIBUTE_LANGUAGE).number;
    scopes_collect(unit, &lines, &index->draft);
}

/* A unit that cannot be read gets an empty table, so that it is not tried again. */
static void read_unit(struct dwarf_index *index, struct listed_unit *listed)
{
    struct dwarf_unit unit;
    if (unit_open(&unit, index->file, listed->offset))
        draft_unit(index, &unit);
    listed->table = table_finish(&index->draft, &index->tables);
}

static bool is_due(const struct dwarf_index *index, struct listed_unit *unit)
{
    return (unit->wanted || index->wants_all) && !listed_unit_has_table(unit);
}

/* Lists a unit that .debug_aranges left out, if it has code. */
static struct listed_unit *list_unit(struct catalog *catalog, const struct dwarf_unit *unit,
                                     claim_list *claims)
{
    size_t claim_count = claims->count;
    ranges_claim(unit, &unit->root, (uint32_t)catalog->units.count, claims);
    if (claims->count == claim_count)
        return NULL;
    struct listed_unit *listed = vector_push(NULL, &catalog->units);
    listed->offset = unit->offset;
    return listed;
}

/* Looks at the root of every unit, and while passing reads those that are due. */
static void complete_catalog(struct dwarf_index *index)
{
    struct catalog *catalog = &index->catalog;
    AUTO_MAP struct map listed_at = {0};
    for (size_t i = 0; i < catalog->units.count; i++)
        map_insert(&listed_at, catalog->units.items[i].offset, NULL)->index = i;
    AUTO_VECTOR claim_list claims = {0};
    for (size_t i = 0; i + 1 < catalog->boundaries.count; i++) {
        const struct boundary *boundary = &catalog->boundaries.items[i];
        if (boundary->owner != NOTHING)
            *vector_push(NULL, &claims) =
                (struct claim){boundary[0].start, boundary[1].start, boundary->owner};
    }

    struct section *info = &index->file->sections[SECTION_INFO];
    struct section_unit extent;
    for (uint64_t offset = 0; offset < info->size; offset = extent.end) {
        if (!section_read_unit(info, offset, &extent)) {
            dwarf_file_damaged(index->file, SECTION_INFO, offset);
            break;
        }
        const struct map_entry *known = map_find(&listed_at, offset);
        struct listed_unit *listed = known ? &catalog->units.items[known->index] : NULL;
        struct dwarf_unit unit;
        if (!listed && unit_open(&unit, index->file, offset))
            listed = list_unit(catalog, &unit, &claims);
        if (listed && is_due(index, listed))
            read_unit(index, listed);
    }
    catalog->boundaries.count = 0;
    claims_flatten(&claims, FIRST_OWNER_WINS, &catalog->boundaries);
    catalog->complete = true;
}

static bool is_code(const struct dwarf_index *index, uint64_t address)
{
    struct address_range code = index->file->elf->code;
    return range_contains(code, address) && address - code.start < UINT32_MAX;
}

static uint32_t code_offset(const struct dwarf_index *index, uint64_t address)
{
    return (uint32_t)(address - index->file->elf->code.start);
}

static struct listed_unit *unit_at(const struct dwarf_index *index, uint64_t address)
{
    const struct catalog *catalog = &index->catalog;
    uint32_t owner =
        owner_at(catalog->boundaries.items, catalog->boundaries.count, code_offset(index, address));
    return owner < catalog->units.count ? &catalog->units.items[owner] : NULL;
}

/* Marks the units that are needed and unread. Returns whether every address has a unit. */
static bool want_units(struct dwarf_index *index, const uint64_t *addresses, size_t count)
{
    bool all_found = true;
    for (size_t i = 0; i < count; i++) {
        if (!is_code(index, addresses[i]))
            continue;
        struct listed_unit *unit = unit_at(index, addresses[i]);
        if (!unit)
            all_found = false;
        else if (!listed_unit_has_table(unit) && !EXCHANGE(unit->wanted, true))
            index->wanted_count++;
    }
    index->wants_all = index->wanted_count >= MANY_UNITS &&
                       index->wanted_count >= index->catalog.units.count / LARGE_SHARE;
    return all_found;
}

void dwarf_index_prepare(struct dwarf_index *index, const uint64_t *addresses, size_t count)
{
    size_t wanted_before = index->wanted_count;
    bool all_found = want_units(index, addresses, count);
    if (!index->catalog.complete && (!all_found || index->wants_all)) {
        complete_catalog(index);
        want_units(index, addresses, count);
    }
    if (index->wanted_count == wanted_before)
        return;
    vector_for_each (unit, &index->catalog.units)
        if (is_due(index, unit))
            read_unit(index, unit);
}

size_t dwarf_index_look_up(struct dwarf_index *index, uint64_t address,
                           struct source_frame frames[static SOURCE_FRAMES_MAX])
{
    if (!is_code(index, address))
        return 0;
    struct listed_unit *unit = unit_at(index, address);
    if (!unit || !listed_unit_has_table(unit)) {
        dwarf_index_prepare(index, &address, 1);
        unit = unit_at(index, address);
    }
    return unit ? table_look_up(unit->table, code_offset(index, address), frames) : 0;
}

const char *dwarf_index_problem(struct dwarf_index *index)
{
    return dwarf_file_problem(index->file);
}
