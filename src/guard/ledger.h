/*
 * The guard's books, as they lie in the guarded process. The library keeps them, and inquest reads
 * them from outside, live or in a core. They stand at a fixed address, so that the supervisor can
 * tell a guard fault by its address alone.
 *
 *     GUARD_BASE: the ledger | GUARD_POOL: slot, slot, slot, ...
 *
 * A slot is a power of two of pages and then one that is never accessible. A block ends where that
 * page begins, less what its alignment demands; the gap and a margin before it hold GUARD_FILLER.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define GUARD_MAGIC UINT64_C(0x3164726175677169) /* "iqguard1" */
#define GUARD_BASE UINT64_C(0x3a0000000000)
#define GUARD_POOL (GUARD_BASE + (UINT64_C(1) << 30))
#define GUARD_POOL_SIZE (UINT64_C(16) << 30)

/* "SMALLEST LARGEST BUDGET MODULE": sizes in bytes, and a part of a library's name or nothing. */
#define GUARD_SETTINGS_VARIABLE "INQUEST_GUARD_SETTINGS"

enum {
    GUARD_GRAIN = 4096, /* the smallest page */
    GUARD_MARGIN = 64,
    GUARD_FILLER = 0xac,
    GUARD_TRACE_SIZE = 1024,
    GUARD_MOST_LIVE = 20000, /* each costs two of the 65,530 mappings that Linux usually allows */
    GUARD_MOST_FREED = 12000,
    GUARD_MOST_SLOTS = 65536,
};

/*
 * Where malloc or free was called. Unwinding there would be slow and could deadlock, so the guard
 * keeps the top of the caller's stack, and inquest unwinds that if it ever matters.
 */
struct guard_trace {
    uint64_t pc, sp, fp;
    uint32_t thread, size;
    uint8_t stack[GUARD_TRACE_SIZE];
};

struct guard_slot {
    uint64_t start, end; /* the guard page is the last before `end` */
    uint64_t address, size;
    uint32_t next; /* in the quarantine, or in a list of spare slots */
    uint16_t site;
    bool live;
    struct guard_trace allocated, freed;
};

enum guard_finding { GUARD_NOTHING, GUARD_DOUBLE_FREE, GUARD_INVALID_FREE, GUARD_FILLER_DAMAGED };

struct guard_ledger {
    uint64_t magic;
    uint64_t guarded, passed_over; /* allocations that the settings selected */
    uint64_t finding, address;     /* why the guard aborted, and over which byte */
    uint32_t slot_of_grain[GUARD_POOL_SIZE / GUARD_GRAIN];
    struct guard_slot slots[GUARD_MOST_SLOTS]; /* 0 stands for none */
};

static inline bool guard_pool_holds(uint64_t address)
{
    return address - GUARD_POOL < GUARD_POOL_SIZE;
}
