/*
 * The entries of .debug_info, read for the few attributes that say where code came from.
 *
 * Each entry begins with the code of an abbreviation, which lists its attributes and their forms.
 * A table of abbreviations is compiled into steps that pass over runs of unwanted attributes at
 * once, so that most entries, which describe types and variables, cost a single addition.
 */
#pragma once

#include "base/vector.h"
#include "symbols/dwarf/form.h"

enum attribute {
    ATTRIBUTE_NAME,
    ATTRIBUTE_LINKAGE_NAME,
    ATTRIBUTE_ORIGIN, /* the abstract origin or the specification: the entry that says the rest */
    ATTRIBUTE_LOW_PC,
    ATTRIBUTE_HIGH_PC,
    ATTRIBUTE_RANGES,
    ATTRIBUTE_CALL_FILE,
    ATTRIBUTE_CALL_LINE,
    ATTRIBUTE_DISCRIMINATOR,
    /* Those of a unit's root. */
    ATTRIBUTE_LINES,
    ATTRIBUTE_DIRECTORY,
    ATTRIBUTE_LANGUAGE,
    ATTRIBUTE_STRINGS_BASE,
    ATTRIBUTE_ADDRESSES_BASE,
    ATTRIBUTE_RANGES_BASE,
    ATTRIBUTE_SPLIT_RANGES_BASE,
    ATTRIBUTE_SPLIT_NAME,
    ATTRIBUTE_SPLIT_ID,
    ATTRIBUTE_COUNT,
};

struct dwarf_entry {
    uint16_t tag; /* 0 for the entry that ends a list of children */
    bool has_children;
    uint32_t present; /* a bit for each attribute */
    struct dwarf_value values[ATTRIBUTE_COUNT];
};

struct abbreviations;

/* The table at the cursor, in the arena. Of a damaged table, what comes before the damage. */
const struct abbreviations *abbreviations_read(struct arena *arena, struct cursor table,
                                               struct dwarf_format format);

/* Only units, functions, namespaces and classes get their attributes. */
bool entry_read(const struct abbreviations *table, struct cursor *cursor,
                struct dwarf_entry *entry);

/*
 * Reads on to the next entry that is one of those, or that begins or ends a list of children, and
 * says where it began. It has its values only if it has code or is an inlined call.
 */
bool entry_skim(const struct abbreviations *table, struct cursor *cursor, struct dwarf_entry *entry,
                uint64_t *position);

static inline bool entry_has(const struct dwarf_entry *entry, enum attribute attribute)
{
    return entry->present >> attribute & 1;
}

static inline bool entry_has_code(const struct dwarf_entry *entry)
{
    return entry_has(entry, ATTRIBUTE_LOW_PC) || entry_has(entry, ATTRIBUTE_RANGES);
}

/* An attribute that is absent has form 0 and the number 0. */
static inline struct dwarf_value entry_value(const struct dwarf_entry *entry,
                                             enum attribute attribute)
{
    return entry_has(entry, attribute) ? entry->values[attribute] : (struct dwarf_value){0};
}
