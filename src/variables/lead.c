#include "variables/lead.h"

#include "names/names.h"
#include "names/roles.h"
#include "variables/location.h"
#include "variables/type.h"

#include <inttypes.h>

enum { MOST_MOVES_FOLLOWED = 256 };

struct pursuit {
    const struct course *course;
    struct arena *arena;
    unsigned *budget;
};

/* An object in memory, as the source would write it. */
struct object {
    const char *text; /* NULL if it has no name */
    Dwarf_Die type;
};

static struct lead follow_sum(const struct pursuit *pursuit, const struct node *use, struct sum sum,
                              struct lead lead);

static const char *users_name(Dwarf_Die *variable)
{
    struct slice name = slice_of(variable_name(variable));
    slice_skip(&name, "__pyx_v_"); /* Cython's prefix for the user's variables */
    bool is_reserved = slice_starts_with_any(name, WORDS("__", "."));
    return name.size == 0 || is_reserved ? NULL : name.data;
}

/* The user's variables at an instruction, the innermost first. */
static die_list list_variables(const struct pursuit *pursuit, struct scope *scope)
{
    die_list variables = {0};
    Dwarf_Die child;
    bool is_standard = false;
    vector_for_each (block, &scope->blocks) {
        if (dwarf_tag(block) != DW_TAG_lexical_block)
            is_standard = function_is_standard(pursuit->arena, block);
        size_t place = 0;
        for_each_child (&child, block)
            if (!is_standard && users_name(&child))
                *vector_insert(NULL, &variables, place++) = child;
    }
    return variables;
}

static struct object object_in_register(const struct pursuit *pursuit, const struct node *node,
                                        int number)
{
    struct scope *scope = scope_at(pursuit->course->info, node->address);
    if (!scope)
        return (struct object){0};
    AUTO_VECTOR die_list variables = list_variables(pursuit, scope);
    vector_for_each (variable, &variables) {
        Dwarf_Die type = type_of(variable);
        if (type_is_pointer(&type) && variable_register(scope, variable) == number)
            return (struct object){users_name(variable), type};
    }
    return (struct object){0};
}

static struct object select_in(const struct pursuit *pursuit, const char *name,
                               struct selection selection)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, name);
    type_select(&selection, &text);
    return (struct object){arena_slice(pursuit->arena, buffer_slice(&text)), selection.type};
}

/* A variable of the frame, or a static one of the function. `start` is where it begins. */
static struct object local_object(const struct pursuit *pursuit, const struct node *node,
                                  uint64_t address, bool indexed, uint64_t *start)
{
    const struct course *course = pursuit->course;
    struct viewpoint view = {course->info, course->activation,
                             scope_at(course->info, node->address)};
    struct scope *own = scope_at(course->info, course->activation->address);
    if (!view.scope || !own || scope_entry(view.scope) != scope_entry(own))
        return (struct object){0};
    AUTO_VECTOR die_list variables = list_variables(pursuit, view.scope);
    vector_for_each (variable, &variables) {
        Dwarf_Die type = type_of(variable);
        uint64_t at;
        if (variable_address(&view, variable, &at) && address - at < type_size(&type)) {
            *start = at;
            return select_in(pursuit, users_name(variable),
                             (struct selection){type, address - at, indexed});
        }
    }
    return (struct object){0};
}

static struct object object_at(const struct pursuit *pursuit, const struct node *node,
                               uint64_t address, bool indexed)
{
    uint64_t offset;
    struct object local = local_object(pursuit, node, address, indexed, &offset);
    const char *symbol = target_symbol_at(pursuit->course->info->target, address, &offset);
    if (local.text || !symbol)
        return local;
    struct scope *scope = scope_at(pursuit->course->info, node->address);
    const char *name = name_native(pursuit->arena, slice_of(symbol));
    Dwarf_Die variable;
    if (!name || !scope ||
        !(scope_find_global(scope, slice_of(symbol), &variable) ||
          scope_find_global(scope, slice_of(name), &variable)))
        return (struct object){offset == 0 && !indexed ? name : NULL};
    return select_in(pursuit, name, (struct selection){type_of(&variable), offset, indexed});
}

/* Adds the way from a pointer to what a use reaches: "[2].next", ".percent", or nothing for `*p`.
 */
static Dwarf_Die add_way(struct lead *lead, struct buffer *way)
{
    Dwarf_Die pointee = type_of(&lead->type);
    int64_t size = (int64_t)MIN(type_size(&pointee), INT32_MAX), offset = lead->reach.offset;
    if (size == 0)
        return (Dwarf_Die){0};
    struct selection selection = {pointee, (uint64_t)offset, lead->reach.indexed};
    if (offset >= 0)
        type_select(&selection, way);
    if (offset >= 0 && !selection.indexed && (offset < size || selection.type.addr))
        return selection.type;

    int64_t within = (offset % size + size) % size;
    buffer_truncate(way, 0);
    if (lead->reach.indexed)
        buffer_add(way, "[…]");
    else
        buffer_format(way, "[%" PRId64 "]", (offset - within) / size);
    selection = (struct selection){pointee, (uint64_t)within};
    type_select(&selection, way);
    return selection.type;
}

const char *lead_field(struct arena *arena, struct lead *lead)
{
    AUTO_BUFFER struct buffer way = {0};
    add_way(lead, &way);
    struct slice field = slice_after(buffer_slice(&way), ".");
    return field.size ? arena_slice(arena, field) : NULL;
}

static struct object object_behind(const struct pursuit *pursuit, struct lead *lead)
{
    const char *name = lead->name;
    if (!name && lead->provenance == PROVENANCE_RESULT && lead->source)
        name = arena_format(pursuit->arena, "%s()", lead->source);
    AUTO_BUFFER struct buffer way = {0};
    struct object object = {.type = add_way(lead, &way)};
    const char *steps = buffer_string(&way);
    Dwarf_Die pointee = type_of(&lead->type);
    if (!name || (!*steps && !object.type.addr))
        return object;
    if (name[0] == '*')
        name = arena_format(pursuit->arena, "(%s)", name);
    if (type_is_reference(&lead->type) || *steps == '[')
        object.text = arena_format(pursuit->arena, "%s%s", name, steps);
    else if (*steps == '.')
        object.text = arena_format(pursuit->arena, "%s->%s", name, steps + 1);
    else if (!type_is_record(&pointee))
        object.text = arena_format(pursuit->arena, "*%s", name);
    return object;
}

/* The object whose address an instruction finds in a sum. */
static struct object object_of_sum(const struct pursuit *pursuit, const struct node *node,
                                   struct sum sum)
{
    struct lead base = follow_sum(pursuit, node, sum, (struct lead){0});
    if (base.type.addr || !base.address)
        return object_behind(pursuit, &base);
    return object_at(pursuit, node, base.address + (uint64_t)base.reach.offset, base.reach.indexed);
}

/* Near address 0 the pointer to name is the null one, and not the address of a member of that. */
static void offer_name(struct lead *lead, struct object object, const struct node *node)
{
    struct number value = lead->reach.pointer;
    bool is_derived = value.known && value.value != 0 && value.value < NULL_PAGE_END;
    if (lead->name || !object.text || is_derived || !type_is_pointer(&object.type))
        return;
    lead->name = object.text;
    lead->type = object.type;
    lead->named_at = node;
}

static struct lead end_at(struct lead lead, enum provenance provenance, const struct node *origin,
                          const char *source)
{
    lead.provenance = provenance;
    lead.origin = origin;
    lead.source = source;
    return lead;
}

static struct lead end_at_call(const struct pursuit *pursuit, const struct node *call,
                               struct lead lead)
{
    struct debug_info *info = pursuit->course->info;
    struct callee callee = callee_of(info->target, &call->effect.destination);
    struct scope *scope = scope_at(info, callee.address);
    if (scope && !dwarf_hasattr_integrate(scope->blocks.items, DW_AT_type))
        return lead; /* it returns nothing, and the compiler knew that it keeps the register */
    Dwarf_Die type = scope ? type_of(scope->blocks.items) : (Dwarf_Die){0};
    if (!lead.name && type_is_pointer(&type))
        lead.type = type;

    struct frame named = {0};
    frame_set_symbol(pursuit->arena, &named, slice_of(callee.symbol));
    /* Unoptimised, a smart pointer's `->` is a call. */
    if (frame_is_library_code(&named) && string_contains(named.function, "_ptr") &&
        string_contains_any(named.function, "::operator->", "::operator*", "::get")) {
        struct sum self = operand_at(info->target->cpu->this_pointer, 0).sum;
        struct object holder = {object_of_sum(pursuit, call, self).text, type};
        offer_name(&lead, holder, call);
        return end_at(lead, holder.text ? PROVENANCE_MEMORY : PROVENANCE_UNKNOWN, call,
                      holder.text);
    }
    return end_at(lead, PROVENANCE_RESULT, call, named.function);
}

static struct lead follow_home(const struct pursuit *pursuit, const struct node *use,
                               struct home home, struct lead lead);

static struct lead follow_load(const struct pursuit *pursuit, const struct node *load,
                               struct sum sum, struct lead lead)
{
    struct target *target = pursuit->course->info->target;
    struct home home = {NO_REGISTER};
    if (sum.index == NO_REGISTER && frame_address(pursuit->course, load, &sum, &home.slot)) {
        struct object local = local_object(pursuit, load, home.slot, false, &home.variable_start);
        offer_name(&lead, local, load);
        lead = follow_home(pursuit, load, home, lead);
        bool ends_here = !lead.provenance && local.text && !string_equals(local.text, lead.name);
        return ends_here ? end_at(lead, PROVENANCE_MEMORY, load, local.text) : lead;
    }

    struct lead base = follow_sum(pursuit, load, sum, (struct lead){0});
    uint64_t address = base.address + (uint64_t)base.reach.offset;
    if (base.provenance == PROVENANCE_CONSTANT && is_offset_table_entry(target, address)) {
        lead.address = target_u64(target, address);
        return end_at(lead, PROVENANCE_CONSTANT, load, NULL);
    }
    struct object object = object_of_sum(pursuit, load, sum);
    offer_name(&lead, object, load);
    if (!lead.name && type_is_pointer(&object.type))
        lead.type = object.type;
    return end_at(lead, PROVENANCE_MEMORY, load, object.text);
}

static struct lead follow_home(const struct pursuit *pursuit, const struct node *use,
                               struct home home, struct lead lead)
{
    if (*pursuit->budget == 0)
        return lead;
    --*pursuit->budget;
    if (home.number != NO_REGISTER && !lead.name)
        offer_name(&lead, object_in_register(pursuit, use, home.number), use);

    struct definition definition = definition_find(pursuit->course, use, home, lead.reach.pointer);
    /* A pointer that is null has not been stepped yet. */
    if (definition.stepped && !(lead.reach.pointer.known && lead.reach.pointer.value == 0)) {
        if (lead.name)
            return lead;
        lead.reach = (struct reach){.offset = lead.reach.offset, .indexed = true};
    }
    switch (definition.kind) {
    case DEFINED_AT_ENTRY:
        if (home.number != NO_REGISTER)
            offer_name(&lead, object_in_register(pursuit, definition.node, home.number),
                       definition.node);
        lead.number = home.number;
        return end_at(lead, PROVENANCE_ARGUMENT, definition.node, NULL);
    case DEFINED_BY_CALL:
        return end_at_call(pursuit, definition.node, lead);
    case DEFINED_BY_MOVE:
        if (definition.from.kind == OPERAND_MEMORY)
            return follow_load(pursuit, definition.node, definition.from.sum, lead);
        return follow_sum(pursuit, definition.node, definition.from.sum, lead);
    default:
        return lead;
    }
}

/* Takes `sum.base` for the pointer, and moves the rest of the sum into the reach. */
static struct lead follow_base(const struct pursuit *pursuit, const struct node *use,
                               struct sum sum, struct lead lead)
{
    struct reach *reach = &lead.reach;
    reach->offset += sum.offset;
    reach->pointer.value -= (uint64_t)sum.offset;
    if (sum.index != NO_REGISTER) {
        struct number index = register_before(pursuit->course, use, sum.index);
        reach->indexed = true;
        reach->pointer.known &= index.known && sum.scale > 0;
        reach->pointer.value -= index.value * sum.scale;
    }
    if (!reach->pointer.known)
        reach->pointer = register_before(pursuit->course, use, sum.base);
    return follow_home(pursuit, use, (struct home){sum.base}, lead);
}

static struct lead follow_sum(const struct pursuit *pursuit, const struct node *use, struct sum sum,
                              struct lead lead)
{
    bool is_constant = sum.base == NO_REGISTER;
    if (is_constant || frame_address(pursuit->course, use, &sum, &lead.address)) {
        lead.reach.indexed |= sum.index != NO_REGISTER;
        lead.address = is_constant ? (uint64_t)sum.offset : lead.address;
        return end_at(lead, is_constant ? PROVENANCE_CONSTANT : PROVENANCE_UNKNOWN, use, NULL);
    }
    lead.address = 0;
    /* What a named pointer was computed from is another pointer. */
    if (lead.name && (sum.offset != 0 || sum.index != NO_REGISTER))
        return lead;
    struct lead first = follow_base(pursuit, use, sum, lead);
    if (first.type.addr || first.address || sum.index == NO_REGISTER || sum.scale != 1)
        return first;
    struct lead second =
        follow_base(pursuit, use, (struct sum){sum.index, sum.base, 1, sum.offset}, lead);
    if (second.type.addr || second.address)
        return second;
    /* Either may be the pointer. Without DWARF, the null one is. */
    return first.reach.pointer.known && first.reach.pointer.value == 0 &&
                   !scope_at(pursuit->course->info, use->address)
               ? first
               : lead;
}

struct lead lead_follow(const struct course *course, const struct node *use, struct sum sum,
                        struct reach reach)
{
    unsigned budget = MOST_MOVES_FOLLOWED;
    struct pursuit pursuit = {course, &course->info->arena, &budget};
    return follow_sum(&pursuit, use, sum, (struct lead){.reach = reach});
}

struct lead lead_follow_load(const struct course *course, const struct node *use, struct sum sum,
                             struct reach reach)
{
    unsigned budget = MOST_MOVES_FOLLOWED;
    struct pursuit pursuit = {course, &course->info->arena, &budget};
    return follow_load(&pursuit, use, sum, (struct lead){.reach = reach});
}
