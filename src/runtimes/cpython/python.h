/*
 * A CPython in a target. One walker reads every version: it asks `at` where a field is, and
 * `minor` only where a version changed the meaning of a field.
 */
#pragma once

#include "base/map.h"
#include "runtimes/cpython/layout.h"
#include "runtimes/runtime.h"

enum { CPYTHON_WORD = sizeof(uint64_t), CPYTHON_CODE_UNIT = sizeof(uint16_t) };

struct cpython {
    struct workspace *workspace;
    struct target *target;
    const struct target_module *module;
    uint64_t runtime; /* _PyRuntime */
    unsigned minor;
    bool free_threaded;
    struct cpython_offsets at;

    /* What was read at this stop, by address. */
    struct arena scratch;
    struct map strings, types, codes, lock_names, names_by_place;
};

/*
 * Finds CPython, adds it to the report and chooses its layout. False if the process has none, or
 * one that cannot be read, which a note then says.
 */
bool cpython_identify(struct cpython *python, struct workspace *workspace);

/* Names the frame in which a stripped interpreter shuts down, if the main thread has one. */
void cpython_name_finalization(const struct cpython *python, frame_list *frames);

static inline uint64_t cpython_word(const struct cpython *python, uint64_t address)
{
    return target_u64(python->target, address);
}

/* A word of an object, counted from the end of its header. */
static inline uint64_t cpython_body(const struct cpython *python, uint64_t object, uint64_t index)
{
    return cpython_word(python, object + python->at.object_body + index * CPYTHON_WORD);
}
