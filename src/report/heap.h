/* What is known of damage to the heap: from a walk of glibc's heap, or from the guard. */
#pragma once

#include "report/thread.h"

enum heap_damage {
    HEAP_NOTHING_FOUND,
    HEAP_OVERRUN,
    HEAP_UNDERRUN,
    HEAP_WRITE_AFTER_FREE,
    HEAP_READ_AFTER_FREE,
    HEAP_DOUBLE_FREE,
    HEAP_INVALID_FREE,
};

/* A call of malloc or free that the guard saw. */
struct heap_call {
    int64_t thread;
    frame_list frames;
};

struct heap_block {
    struct number address;
    struct number size; /* from the guard, as asked for; from a walk, up to 15 bytes more */
    struct heap_call allocated, freed;
};

enum allocator_type {
    ALLOCATOR_UNKNOWN,
    ALLOCATOR_LIBC,
    ALLOCATOR_GUARD,
    ALLOCATOR_OTHER,
};

struct heap {
    enum allocator_type allocator_type;
    const char *allocator; /* for people: "glibc", "guard", or the library of another one */
    enum heap_damage damage;
    struct heap_block block; /* that was overrun or freed */
    struct number address;   /* of the bad access, or of the first damaged word */
    const char *field;       /* glibc's name for that word: "size", "prev_size", "fd", "bk" */
    struct number expected, found;
    const char *points_into; /* the module or symbol, if what was found is a pointer */
    int64_t repeats;         /* how many words in a row hold what was found */
    struct number blocks_checked, blocks_skipped;
    bool incomplete;
    bool faulted;      /* the allocator, which prints nothing, faulted on its own records */
    bool check_failed; /* and did so on purpose */
};

extern const struct record heap_record;
