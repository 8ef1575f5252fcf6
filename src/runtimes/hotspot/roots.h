/*
 * The objects that a thread's frames refer to. Every word of the stack that could be a reference is
 * taken for one, so some may be stale; and compiled code keeps only those that it will need.
 */
#pragma once

#include "runtimes/hotspot/vm.h"

/* Those of a java.lang.Thread, platform or virtual: a heap vector, innermost first. */
address_list thread_roots(struct vm *vm, uint64_t thread);

/*
 * "Kitchen.oven": the field of the program's own that holds an object, or holds the JDK's wrapper
 * around it. `frames` are the thread's. In the report's arena; or NULL.
 */
const char *name_from_roots(struct vm *vm, uint64_t thread, const frame_list *frames,
                            uint64_t object);

/* Whether references lead from one object to the other, in at most so many steps. */
bool object_leads_to(struct vm *vm, uint64_t from, uint64_t to, int steps);

bool is_name_of_jdk(const char *name);
