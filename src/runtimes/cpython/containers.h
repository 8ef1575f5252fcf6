/*
 * The containers in which the standard library keeps tasks, jobs and callbacks. Each function gives
 * a heap vector of objects, which is empty for anything that is not of its type.
 */
#pragma once

#include "runtimes/cpython/python.h"

/* Of a list, a tuple, a set or a deque. */
address_list cpython_members(struct cpython *python, uint64_t container);

/* Of a queue.SimpleQueue, in no particular order. */
address_list cpython_queued(struct cpython *python, uint64_t queue);

/* The values that a function has captured. */
address_list cpython_captured(struct cpython *python, uint64_t function);

/* Every object that the cycle collector tracks and whose type derives from the named one. */
address_list cpython_instances(struct cpython *python, uint64_t interpreter, const char *type_name);
