/*
 * FNV-1a, for hash tables and fingerprints. Saved reports and other systems keep fingerprints, so
 * these functions must give the same values for ever.
 */
#pragma once

#include "base/slice.h"

#define HASH_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static inline uint64_t hash_number(uint64_t hash, uint64_t number)
{
    return hash_bytes(hash, &number, sizeof number);
}

/* Ends with a NUL, so that "ab", "c" and "a", "bc" differ. */
static inline uint64_t hash_slice(uint64_t hash, struct slice text)
{
    return hash_bytes(hash_bytes(hash, text.data, text.size), "", 1);
}

static inline uint64_t hash_string(uint64_t hash, const char *text)
{
    return hash_slice(hash, slice_of(text));
}
