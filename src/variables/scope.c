#include "variables/scope.h"

#include "base/debug.h"
#include "base/memory.h"
#include "names/names.h"
#include "names/roles.h"

/* libdw expands all of a file's compressed sections at once, which is slow for a large one.
 */
enum { MOST_COMPRESSED = 4 * MIB, DEEPEST_NESTING = 64 };

struct unit {
    die_list functions, globals;
};

static bool is_quick_to_open(struct module *module)
{
    uint64_t compressed = 0;
    vector_for_each (section, &module_debug_file(module)->sections)
        if (section->header.sh_flags & SHF_COMPRESSED ||
            string_starts_with(section->name, ".zdebug"))
            compressed += section->bytes.size;
    return compressed <= MOST_COMPRESSED;
}

static void admit_module(struct debug_info *info, const struct frame *frame, bool thorough)
{
    struct target_module *module = target_module_at(info->target, frame->address.value);
    if (!module || !module->file || module->generated)
        return;
    bool added;
    struct map_entry *entry = map_insert(&info->modules, module->start, &added);
    if (added && (thorough || is_quick_to_open(module->file)))
        entry->pointer = module_dwarf(module->file);
    else if (added)
        debug("variable", "%s has too much compressed DWARF to read without --full", module->name);
}

struct debug_info *debug_info_open(struct target *target, const struct report *report,
                                   bool thorough)
{
    struct debug_info *info = heap_new(struct debug_info);
    info->target = target;
    vector_for_each (thread, &report->threads)
        vector_for_each (frame, &thread->frames)
            if (frame->role == ROLE_USER && frame->file && !frame_is_managed(frame))
                admit_module(info, frame, thorough);
    return info;
}

void debug_info_close(struct debug_info *info)
{
    map_free(&info->modules);
    map_free(&info->units);
    map_free(&info->scopes);
    arena_free(&info->arena);
    free(info);
}

static bool has_code(Dwarf_Die *die)
{
    return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
}

/* Lambdas and OpenMP's regions are defined inside their functions, the former in a class there. */
static void index_children(struct arena *arena, struct unit *unit, Dwarf_Die *parent,
                           bool in_function, unsigned depth)
{
    Dwarf_Die child;
    for_each_child (&child, parent) {
        int tag = dwarf_tag(&child);
        bool is_function = tag == DW_TAG_subprogram;
        if (is_function && has_code(&child))
            vector_append(arena, &unit->functions, child);
        if (tag == DW_TAG_variable && !in_function)
            vector_append(arena, &unit->globals, child);
        bool is_class = tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
        if (depth < DEEPEST_NESTING &&
            (is_function || tag == DW_TAG_namespace || tag == DW_TAG_module ||
             tag == DW_TAG_lexical_block || (is_class && (in_function || depth > 0))))
            index_children(arena, unit, &child, in_function || is_function, depth + 1);
    }
}

/* clang writes no table of addresses, so each unit is asked. */
static struct unit *unit_at(struct debug_info *info, Dwarf *dwarf, uint64_t address)
{
    Dwarf_Die root, split;
    uint8_t kind;
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(dwarf, unit, &unit, NULL, &kind, &root, NULL) == 0;) {
        if (dwarf_haspc(&root, address) <= 0)
            continue;
        bool added;
        struct map_entry *entry = map_insert(&info->units, (uintptr_t)unit, &added);
        if (!added)
            return entry->pointer;
        entry->pointer = arena_new(&info->arena, struct unit);
        bool is_split = kind == DW_UT_skeleton &&
                        dwarf_cu_info(unit, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0;
        index_children(&info->arena, entry->pointer, is_split ? &split : &root, false, 0);
        return entry->pointer;
    }
    return NULL;
}

static bool enter_block(Dwarf_Die *block, uint64_t address)
{
    Dwarf_Die child;
    for_each_child (&child, block) {
        int tag = dwarf_tag(&child);
        if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
            dwarf_haspc(&child, address) > 0) {
            *block = child;
            return true;
        }
    }
    return false;
}

static struct scope *read_scope(struct debug_info *info, uint64_t address)
{
    const struct target_module *module = target_module_at(info->target, address);
    const struct map_entry *dwarf = module ? map_find(&info->modules, module->start) : NULL;
    if (!dwarf || !dwarf->pointer)
        return NULL;
    struct scope scope = {.module = module, .address = address - module->bias};
    scope.unit = unit_at(info, dwarf->pointer, scope.address);
    if (!scope.unit)
        return NULL;
    vector_for_each (function, &scope.unit->functions) {
        if (dwarf_haspc(function, scope.address) <= 0)
            continue;
        Dwarf_Die block = *function;
        do
            vector_append(&info->arena, &scope.blocks, block);
        while (scope.blocks.count < SOURCE_FRAMES_MAX && enter_block(&block, scope.address));
        return memcpy(arena_new(&info->arena, struct scope), &scope, sizeof scope);
    }
    return NULL;
}

struct scope *scope_at(struct debug_info *info, uint64_t address)
{
    bool added;
    struct map_entry *entry = map_insert(&info->scopes, address, &added);
    if (added)
        entry->pointer = read_scope(info, address);
    return entry->pointer;
}

/* A function in several parts has its entry in the first. */
uint64_t scope_entry(struct scope *scope)
{
    Dwarf_Addr base, start = 0, end;
    if (dwarf_entrypc(scope->blocks.items, &start) != 0)
        dwarf_ranges(scope->blocks.items, 0, &base, &start, &end);
    return start + scope->module->bias;
}

bool scope_find_global(struct scope *scope, struct slice symbol, Dwarf_Die *variable)
{
    vector_for_each (global, &scope->unit->globals) {
        if (slice_is(symbol, die_symbol(global))) {
            *variable = *global;
            return true;
        }
    }
    return false;
}

const char *variable_name(Dwarf_Die *die)
{
    int tag = dwarf_tag(die);
    return tag == DW_TAG_variable || tag == DW_TAG_formal_parameter ? dwarf_diename(die) : NULL;
}

bool function_is_standard(struct arena *arena, Dwarf_Die *function)
{
    struct frame frame = {.function = name_native(arena, slice_of(die_symbol(function)))};
    return frame_is_library_code(&frame);
}

bool die_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *result)
{
    Dwarf_Attribute value;
    return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &value), result);
}

const char *die_symbol(Dwarf_Die *die)
{
    Dwarf_Attribute value;
    return dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &value))
               ?: dwarf_diename(die);
}

uint64_t die_number(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(die, attribute, &found), &value);
    return value;
}
