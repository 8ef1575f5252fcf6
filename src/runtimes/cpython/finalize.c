/*
 * From 3.13 Py_FinalizeEx only jumps to a static function, so in a stripped interpreter no frame
 * says that it is shutting down. That frame is found by the call that made it.
 */
#include "runtimes/cpython/python.h"
#include "target/callee.h"

enum { FIRST_VERSION = 13, LONGEST_PROLOGUE = 4, OUTERMOST_FRAMES = 16 };

/* Where a function that only passes its call on goes; or 0. */
static uint64_t follow_jump(struct target *target, uint64_t address)
{
    struct effect effect;
    for (int i = 0; i < LONGEST_PROLOGUE && effect_at(target, address, &effect); i++) {
        if (effect.flow != FLOW_NEXT)
            return effect.flow == FLOW_JUMP ? callee_of(target, &effect.destination).address : 0;
        address += effect.length;
    }
    return 0;
}

void cpython_name_finalization(const struct cpython *python, frame_list *frames)
{
    uint64_t entry = target_symbol(python->module, "Py_FinalizeEx");
    uint64_t body =
        entry && python->minor >= FIRST_VERSION ? follow_jump(python->target, entry) : 0;
    size_t first = frames->count - MIN(frames->count, (size_t)OUTERMOST_FRAMES);
    for (size_t i = first; body && i + 1 < frames->count; i++) {
        struct frame *frame = &frames->items[i];
        if (frame->function || !frame[1].address.known ||
            target_module_at(python->target, frame->address.value) != python->module)
            continue;
        uint64_t callee = callee_before(python->target, frame[1].address.value).address;
        if (callee == entry || callee == body)
            frame->function = "_Py_Finalize";
    }
}
