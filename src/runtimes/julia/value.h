/*
 * Julia's values. Each is tagged with its type, and a type has the names and places of its fields,
 * so a lock or a channel is read by field name under any version. A value is its address, and 0
 * stands for what cannot be read, so a chain of fields is checked once, at its end.
 */
#pragma once

#include "runtimes/julia/process.h"

struct julia_field {
    const char *name;
    uint32_t offset, size;
    bool boxed;    /* it holds a pointer to the value, rather than the value */
    uint64_t type; /* as declared */
};

struct julia_type {
    uint64_t address;
    const char *name; /* without module or parameters */
    VECTOR(struct julia_field) fields;
};

/* These give NULL for garbage. */
const struct julia_type *julia_type_at(struct julia *julia, uint64_t address);
const struct julia_type *value_type(struct julia *julia, uint64_t value);
const char *symbol_text(const struct julia *julia, uint64_t symbol, struct arena *arena);

/* With its parameters, as in "Channel{Int64}", in the report's arena. */
const char *julia_type_title(struct julia *julia, const struct julia_type *type);
const struct julia_field *julia_type_field(const struct julia_type *type, const char *name);

bool value_is(struct julia *julia, uint64_t value, const char *type_name);

/* The pointer or the integer in a field. */
uint64_t value_get(struct julia *julia, uint64_t value, const char *field);

uint64_t array_length(const struct julia *julia, uint64_t array);

/* A SimpleVector is its length and then its items. These two give 0 past the end. */
uint64_t simple_vector_item(const struct julia *julia, uint64_t vector, uint64_t index);
uint64_t array_item(const struct julia *julia, uint64_t array, uint64_t index, size_t item_size);
