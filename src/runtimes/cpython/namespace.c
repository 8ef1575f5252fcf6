#include "runtimes/cpython/namespace.h"

#include "runtimes/cpython/object.h"

enum {
    MOST_ENTRIES = 1 << 14,
    MOST_SLOTS = 256,
    MOST_BASES = 32,
    LONGEST_SLOT_NAME = 128,
    MEMBER_HOLDS_OBJECT = 16, /* T_OBJECT_EX, which is what __slots__ makes */
};

/* PyMemberDef, which is part of the stable ABI. */
struct member_definition {
    uint64_t name;
    int32_t type;
    int64_t offset;
    int32_t flags;
    uint64_t doc;
};

static void add_binding(cpython_bindings *bindings, const char *name, uint64_t value)
{
    if (name && value)
        *vector_push(NULL, bindings) = (struct cpython_binding){name, value};
}

/* The entries follow the hash table, whose items are as narrow as its size allows. */
static uint64_t hash_table_bytes(struct cpython *python, uint64_t keys)
{
    if (python->minor >= 11)
        return UINT64_C(1) << (target_u8(python->target, keys + python->at.keys_size) % 64);
    uint64_t size = cpython_word(python, keys + python->at.keys_size);
    return size * (size <= UINT8_MAX ? 1 : size <= UINT16_MAX ? 2 : 4);
}

/* `values` is the array of a split table, or 0 where the entries hold the values. */
static void bind_entries(struct cpython *python, cpython_bindings *bindings, uint64_t keys,
                         uint64_t values, uint64_t most)
{
    const struct cpython_offsets *at = &python->at;
    bool hashless = at->keys_kind && target_u8(python->target, keys + at->keys_kind) != 0;
    uint64_t entry_size = (hashless ? 2 : 3) * (uint64_t)CPYTHON_WORD;
    uint64_t entries = keys + at->keys_indices + hash_table_bytes(python, keys);
    uint64_t count = MIN(cpython_word(python, keys + at->keys_count), most);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t value = entries + (i + 1) * entry_size - CPYTHON_WORD, key = value - CPYTHON_WORD;
        add_binding(
            bindings, cpython_name(python, cpython_word(python, key)),
            cpython_word(python, values ? values + at->values_items + i * CPYTHON_WORD : value));
    }
}

/* From 3.13 an array of values begins with its capacity, which its class's keys may outgrow. */
static uint64_t capacity_of(struct cpython *python, uint64_t values)
{
    return values && python->minor >= 13 ? target_u8(python->target, values) : MOST_ENTRIES;
}

static void bind_dict(struct cpython *python, cpython_bindings *bindings, uint64_t dict)
{
    if (!(cpython_type_of(python, dict)->flags & CPYTHON_DICT))
        return;
    uint64_t values = cpython_word(python, dict + python->at.dict_values);
    bind_entries(python, bindings, cpython_word(python, dict + python->at.dict_keys), values,
                 capacity_of(python, values));
}

static void bind_slots(struct cpython *python, cpython_bindings *bindings, uint64_t object,
                       uint64_t type)
{
    uint64_t members = cpython_word(python, type + python->at.type_members);
    struct member_definition member;
    for (uint64_t i = 0; members && i < MOST_SLOTS; i++) {
        if (!target_read(python->target, members + i * sizeof member, &member, sizeof member) ||
            !member.name)
            break;
        if (member.type == MEMBER_HOLDS_OBJECT)
            add_binding(
                bindings,
                target_string(python->target, member.name, LONGEST_SLOT_NAME, &python->scratch),
                cpython_word(python, object + (uint64_t)member.offset));
    }
}

/* From 3.11 the dict is before the object and its collector's links, and is made on demand. */
static void bind_managed_dict(struct cpython *python, cpython_bindings *bindings, uint64_t object,
                              const struct cpython_type *type)
{
    const struct cpython_offsets *at = &python->at;
    uint64_t dict_slot = object - (python->free_threaded ? 1 : 3) * (uint64_t)CPYTHON_WORD;
    uint64_t dict = cpython_word(python, dict_slot), values = 0;
    if (python->minor == 11)
        values = cpython_word(python, dict_slot - CPYTHON_WORD);
    else if (python->minor == 12)
        values = dict & 1 ? dict + 1 : 0;
    else if (!dict && type->flags & CPYTHON_INLINE_VALUES)
        values = object + cpython_word(python, type->address + at->type_size);

    if (values)
        bind_entries(python, bindings, cpython_word(python, type->address + at->type_shared_keys),
                     values, capacity_of(python, values));
    else
        bind_dict(python, bindings, dict);
}

cpython_bindings cpython_dict_bindings(struct cpython *python, uint64_t dict)
{
    cpython_bindings bindings = {0};
    bind_dict(python, &bindings, dict);
    return bindings;
}

cpython_bindings cpython_attributes(struct cpython *python, uint64_t object)
{
    cpython_bindings bindings = {0};
    const struct cpython_type *type = cpython_type_of(python, object);
    if (!(type->flags & CPYTHON_HEAP_TYPE) &&
        !cpython_derives_from(python, object, "greenlet.greenlet"))
        return bindings;

    int64_t dict_offset =
        (int64_t)cpython_word(python, type->address + python->at.type_dict_offset);
    if (python->minor >= 11 && type->flags & CPYTHON_MANAGED_DICT)
        bind_managed_dict(python, &bindings, object, type);
    else if (dict_offset > 0)
        bind_dict(python, &bindings, cpython_word(python, object + (uint64_t)dict_offset));

    uint64_t base = type->address;
    for (int depth = 0; base && depth < MOST_BASES; depth++) {
        bind_slots(python, &bindings, object, base);
        base = cpython_word(python, base + python->at.type_base);
    }
    return bindings;
}

uint64_t cpython_bindings_take(cpython_bindings bindings, const char *name)
{
    AUTO_VECTOR cpython_bindings owned = bindings;
    vector_for_each (binding, &owned)
        if (string_equals(binding->name, name))
            return binding->value;
    return 0;
}

uint64_t cpython_attribute(struct cpython *python, uint64_t object, const char *name)
{
    return cpython_bindings_take(cpython_attributes(python, object), name);
}

uint64_t cpython_module(struct cpython *python, uint64_t interpreter, const char *name)
{
    uint64_t modules = cpython_word(python, interpreter + python->at.interpreter_modules);
    return cpython_bindings_take(cpython_dict_bindings(python, modules), name);
}

/* A module begins with its dict. */
uint64_t cpython_global(struct cpython *python, uint64_t module, const char *name)
{
    return cpython_bindings_take(cpython_dict_bindings(python, cpython_body(python, module, 0)),
                                 name);
}
