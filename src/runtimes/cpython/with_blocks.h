/*
 * The `with` and `async with` blocks that a frame has entered. A plain Lock records no owner, so
 * these are all that shows who holds one. A frame that is still waiting to enter has the lock on
 * its stack too; what tells the two apart is the handler that an exception would go to.
 */
#pragma once

#include "runtimes/cpython/frames.h"

/*
 * Adds the context managers to a heap vector. One that is made of a generator is followed by
 * those that the generator has entered in turn.
 */
void cpython_add_entered(struct cpython *python, const struct cpython_frame *frame,
                         address_list *managers);

/* The generator's frame, if the manager was made by @contextmanager or its like. */
bool cpython_read_manager(struct cpython *python, uint64_t manager, struct cpython_frame *frame);

/* How much of the frame's stack of values belongs to the blocks that it is in. */
uint64_t cpython_block_depth(struct cpython *python, const struct cpython_frame *frame);
