/*
 * Narrowing the guard to one library. A return address cannot tell who called malloc, since a
 * wrapper that ends with the call leaves none; so that library's own imports of the allocation
 * functions are rerouted through stubs that mark the call.
 */
#pragma once

#include <stdbool.h>

/* The guard is on. Selects each module, loaded now or later, with this in its path; "" is all. */
void modules_start(const char *name);

/* Whether the allocation under way is to be guarded: any is, unless a module was selected. */
bool modules_take_call(void);
