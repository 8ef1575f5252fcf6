/*
 * A running thread stops anywhere: in a prologue, in an adapter between two calling conventions, in
 * a stub that has no frame. The VM itself cannot walk such a stack. Here, each place where the
 * return address could be is tried in turn, and is believed only if sound frames lead on from it
 * to the place where Java was entered.
 */
#pragma once

#include "runtimes/hotspot/frame.h"

/* Whether sound frames lead from this one to an entry frame, or further than chance would. */
bool search_confirms(struct vm *vm, const struct java_frame *frame);

/* Finds the caller of a compiled method or a native wrapper, whose frame may be half built. */
bool search_method_caller(struct vm *vm, const struct java_frame *frame, struct java_frame *caller);

/* Finds the nearest Java frame above code that has none of its own. `registers` may be NULL. */
bool search_nearest_frame(struct vm *vm, const struct java_frame *frame,
                          const struct registers *registers, struct java_frame *found);
