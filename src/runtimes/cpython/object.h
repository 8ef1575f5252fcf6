/*
 * CPython's built-in objects. Any address may be passed: what is not an object of the expected
 * type reads as NULL, 0 or false. Text lasts until the next stop.
 */
#pragma once

#include "runtimes/cpython/python.h"

/* Bits of tp_flags. */
enum {
    CPYTHON_INLINE_VALUES = 1 << 2,
    CPYTHON_MANAGED_DICT = 1 << 4,
    CPYTHON_HEAP_TYPE = 1 << 9,
    CPYTHON_INT = 1 << 24,
    CPYTHON_LIST = 1 << 25,
    CPYTHON_TUPLE = 1 << 26,
    CPYTHON_BYTES = 1 << 27,
    CPYTHON_STR = 1 << 28,
    CPYTHON_DICT = 1 << 29,
    CPYTHON_EXCEPTION = 1 << 30,
};

struct cpython_type {
    uint64_t address, flags;
    const char *name;
    string_list lineage; /* its name, and then its bases' */
};

/* The items of a tuple or list, or the bytes of a bytes object. */
struct cpython_array {
    uint64_t address, count;
};

/* Never NULL: the type of garbage is all zeroes. */
const struct cpython_type *cpython_type_of(struct cpython *python, uint64_t object);
const struct cpython_type *cpython_type_at(struct cpython *python, uint64_t address);

static inline bool cpython_is(struct cpython *python, uint64_t object, const char *type_name)
{
    return string_equals(cpython_type_of(python, object)->name, type_name);
}

bool cpython_derives_from(struct cpython *python, uint64_t object, const char *type_name);

static inline bool cpython_is_none(struct cpython *python, uint64_t object)
{
    return cpython_is(python, object, "NoneType");
}

/* The `self` of a bound method. Any other object is given back. */
uint64_t cpython_unbind(struct cpython *python, uint64_t object);

/* The name of a function's code, or NULL. */
const char *cpython_function_name(struct cpython *python, uint64_t function);

/* A str as os.fsencode() would encode it. Its data is NULL if it is too long to be a path. */
struct slice cpython_string(struct cpython *python, uint64_t object);

/* The same as a C string. */
static inline const char *cpython_name(struct cpython *python, uint64_t object)
{
    return cpython_string(python, object).data;
}

struct cpython_array cpython_bytes(struct cpython *python, uint64_t object);
struct cpython_array cpython_items(struct cpython *python, uint64_t object);
uint64_t cpython_item(struct cpython *python, struct cpython_array items, uint64_t index);

/* False also for an int of more than 64 bits. */
bool cpython_integer(struct cpython *python, uint64_t object, uint64_t *magnitude, bool *negative);
