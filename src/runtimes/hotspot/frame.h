/*
 * HotSpot's frames, once they are fully built: how to tell one from garbage, and how to
 * get from it to its caller. An interpreted frame hangs from fp. Other code has frames of a fixed
 * size, and uses fp for anything, but saves its caller's just below the return address.
 */
#pragma once

#include "runtimes/hotspot/code.h"

/* Words from fp, on every processor. */
enum { SLOT_RETURN = 1, SLOT_CALLER_SP = -1, SLOT_CALL_SP = -2, SLOT_METHOD = -3 };

/* The least that lies between fp and sp in an interpreted frame that is built. */
static inline uint64_t interpreted_frame_size(const struct vm *vm)
{
    return (uint64_t)-vm->port->bytecode_slot * VM_WORD;
}

struct java_frame {
    uint64_t pc, sp, fp;
    const struct blob *blob; /* NULL outside the code cache */
    uint64_t link;           /* the link register, in a frame that was interrupted; else 0 */
};

/* `pc` is a return address. One that the VM has redirected is put back. */
struct java_frame java_frame_make(struct vm *vm, uint64_t pc, uint64_t sp, uint64_t fp);

/* The frame that a return address at `slot` leads to. */
struct java_frame java_frame_above(struct vm *vm, uint64_t slot, uint64_t fp);

/* The caller of code that has taken `reserved` bytes of the stack, and saved nothing in them. */
struct java_frame java_frame_as_called(struct vm *vm, const struct java_frame *frame,
                                       uint64_t reserved);

/* The frame that a JavaFrameAnchor records, as Java calls out. Its sp is 0 if there is none. */
struct java_frame java_frame_from_anchor(struct vm *vm, uint64_t anchor);

/* Whether it is the frame through which native code called Java, the outermost of a run. */
bool java_frame_is_entry(const struct vm *vm, const struct java_frame *frame);

/* For an entry frame, the anchor of the run of Java frames before it; or 0. */
uint64_t java_frame_earlier_anchor(const struct vm *vm, const struct java_frame *entry);

/* Whether a virtual thread's callers are still on the heap, and this frame stands for them. */
bool java_frame_is_barrier(const struct java_frame *frame);

/* Whether a call made by Java code could have left this frame. */
bool java_frame_is_sound(struct vm *vm, const struct java_frame *frame);

struct java_frame java_frame_caller(struct vm *vm, const struct java_frame *frame);

/* What an interpreted frame is running. `live_pointer` is the bytecode register, or 0. The method
 * may be NULL. */
struct scope interpreted_scope(struct vm *vm, const struct java_frame *frame,
                               uint64_t live_pointer);

/* The stack pointer with which an interpreted frame called a method; 0 if it is not in a call. */
uint64_t interpreted_call_sp(const struct vm *vm, const struct java_frame *frame);
