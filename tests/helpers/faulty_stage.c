/*
 * Takes the place of base/stage.c in inquest-faulty. There, INQUEST_TEST_FAULT=KIND:STAGE makes
 * that stage crash, stall or run out of memory, for KIND crash, stall or memory.
 */
#include "base/memory.h"
#include "base/slice.h"
#include "base/stage.h"

void stage_enter(const char *stage)
{
    struct slice request = slice_of(getenv("INQUEST_TEST_FAULT"));
    struct slice kind;
    if (!slice_take_until(&request, ":", &kind) || !slice_is(request, stage))
        return;

    if (slice_is(kind, "crash"))
        __builtin_trap();
    if (slice_is(kind, "memory"))
        memory_exhausted();
    while (slice_is(kind, "stall"))
        pause();
}
