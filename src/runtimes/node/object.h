/*
 * V8's values. Each is one word: a small integer in its upper half, or the address of an object
 * plus one. An object opens with its map, which has its type. Reading a field of anything that is
 * no object gives 0, so a chain of reads needs one check, at its end.
 */
#pragma once

#include "base/cursor.h"
#include "runtimes/node/v8.h"

typedef VECTOR(uint16_t) code_units;

static inline bool v8_is_object(uint64_t value)
{
    return (value & 7) == 1;
}

static inline bool v8_is_integer(uint64_t value)
{
    return (uint32_t)value == 0;
}

static inline int32_t v8_integer(uint64_t value)
{
    return (int32_t)(value >> 32);
}

/* -1 for what is no object. */
int v8_type(struct v8 *v8, uint64_t value);
/* The value if it has that type, and otherwise 0. */
uint64_t v8_expect(struct v8 *v8, uint64_t value, int type);

uint64_t v8_field(struct v8 *v8, uint64_t object, int64_t offset);
uint32_t v8_field_u32(struct v8 *v8, uint64_t object, int64_t offset);

/* An element of any sort of fixed array, as a strong reference. 0 past the end. */
uint64_t v8_element(struct v8 *v8, uint64_t array, int64_t index);

/* A copy of a byte array, which lasts for the stop. It has failed if there is none. */
struct cursor v8_bytes(struct v8 *v8, uint64_t array);

/* Adds at most `limit` of a string's UTF-16 code units to a vector on the heap. */
bool v8_string_units(struct v8 *v8, uint64_t string, size_t limit, code_units *units);
/* A string as UTF-8 in the report's arena, cut if it is long. NULL if it is empty or no string. */
const char *v8_string(struct v8 *v8, uint64_t string);
