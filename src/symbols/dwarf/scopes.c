#include "symbols/dwarf/scopes.h"

#include "symbols/dwarf/function_names.h"
#include "symbols/dwarf/ranges.h"

#include <dwarf.h>

enum { DEPTH_LIMIT = 1024 };

/* An entry whose children are being read. */
struct level {
    uint64_t offset;
    uint32_t scope; /* the innermost that they lie in */
    uint16_t tag;
};

struct scope_walk {
    const struct dwarf_unit *unit;
    struct line_header *lines;
    struct table_draft *draft;
    struct function_names names;
    claim_list claims;
    VECTOR(struct dwarf_reference) functions; /* for each scope, the entry that has its names */
    struct level *levels;                     /* the first is a stand-in for the root's parent */
    size_t depth;
};

/* Returns the scope that the entry's children lie in. */
static uint32_t add_scope(struct scope_walk *walk, const struct dwarf_entry *entry, uint64_t offset)
{
    uint32_t caller = walk->levels[walk->depth].scope;
    if (entry->tag == DW_TAG_subprogram)
        caller = NOTHING;
    else if (caller == NOTHING)
        return NOTHING; /* inlined into a function that is abstract, or was discarded */

    uint32_t index = (uint32_t)walk->draft->scopes.count;
    size_t claim_count = walk->claims.count;
    if (entry_has_code(entry))
        ranges_claim(walk->unit, entry, index, &walk->claims);
    if (walk->claims.count == claim_count && (caller == NOTHING || !entry->has_children))
        return NOTHING;

    struct scope *scope = vector_push(NULL, &walk->draft->scopes);
    scope->caller = caller;
    scope->call_line = (uint32_t)entry_value(entry, ATTRIBUTE_CALL_LINE).number;
    scope->call_discriminator = (uint32_t)entry_value(entry, ATTRIBUTE_DISCRIMINATOR).number;
    scope->call_file = NOTHING;
    if (entry_has(entry, ATTRIBUTE_CALL_FILE))
        scope->call_file = line_header_file(
            walk->lines, entry_value(entry, ATTRIBUTE_CALL_FILE).number, walk->draft);

    /* All calls of one function share its abstract entry, and so its names in the text. */
    struct dwarf_reference *function = vector_push(NULL, &walk->functions);
    if (caller == NOTHING ||
        !unit_reference(walk->unit, entry_value(entry, ATTRIBUTE_ORIGIN), function))
        *function = (struct dwarf_reference){walk->unit, offset};
    return index;
}

static void record_nesting(struct scope_walk *walk, uint64_t offset)
{
    for (size_t depth = walk->depth; depth > 1; depth--) {
        const struct level *parent = &walk->levels[depth];
        if (parent->tag == DW_TAG_lexical_block)
            continue;
        if (!function_names_nest(&walk->names, offset, parent->offset))
            return;
        offset = parent->offset;
    }
}

static bool visit(struct scope_walk *walk, const struct dwarf_entry *entry, uint64_t offset)
{
    if (entry->tag == 0) {
        walk->depth -= walk->depth > 0;
        return true;
    }
    uint32_t scope = walk->levels[walk->depth].scope;
    if (entry->tag == DW_TAG_subprogram || entry->tag == DW_TAG_inlined_subroutine) {
        scope = add_scope(walk, entry, offset);
        if (function_names_needs_nesting(&walk->names, entry))
            record_nesting(walk, offset);
    }
    if (!entry->has_children)
        return true;
    if (walk->depth + 1 == DEPTH_LIMIT)
        return false;
    walk->levels[++walk->depth] = (struct level){offset, scope, entry->tag};
    return true;
}

void scopes_collect(const struct dwarf_unit *unit, struct line_header *lines,
                    struct table_draft *draft)
{
    struct level levels[DEPTH_LIMIT];
    levels[0] = (struct level){.scope = NOTHING};
    struct scope_walk walk = {.unit = unit,
                              .lines = lines,
                              .draft = draft,
                              .names = {.unit = unit, .draft = draft},
                              .levels = levels};

    struct dwarf_entry entry;
    for (struct cursor cursor = unit->extent.bytes; cursor_remaining(&cursor) > 0;) {
        uint64_t position;
        if (!entry_skim(unit->abbreviations, &cursor, &entry, &position) ||
            !visit(&walk, &entry, unit->extent.start + position)) {
            dwarf_file_damaged(unit->file, SECTION_INFO, unit->extent.start + position);
            break;
        }
    }

    /* Only now is it known what every declaration lies in. */
    for (size_t i = 0; i < walk.functions.count; i++)
        draft->scopes.items[i].names = function_names_write(&walk.names, walk.functions.items[i]);
    claims_flatten(&walk.claims, LAST_OWNER_WINS, &draft->boundaries);

    function_names_free(&walk.names);
    vector_free(&walk.functions);
    vector_free(&walk.claims);
}
