/*
 * Pools of connections. Ruby's all lend in one way: a method of the pool, in a file that is called
 * after it, takes a connection and yields to the borrower's block.
 */
#pragma once

#include "runtimes/ruby/state.h"

/* For frames that wait inside such a method while others have borrowed. Else its kind is NULL. */
struct lock ruby_pool_wait(struct ruby_state *state, const struct ruby_frames *frames);
