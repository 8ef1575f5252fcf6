/* The functions that Cython and numba compile from Python, by the names that the user gave them. */
#pragma once

#include "base/arena.h"

/*
 * "__pyx_pw_6lookup_5Table_3gather" gives "Table.gather". `module` is the path of the file that has
 * the code, or NULL. Returns NULL for any other name.
 */
const char *name_cython(struct arena *arena, const char *function, const char *module);

/* "_ZN8__main__10count_binsB2v1B38c8tJ…" gives "count_bins". Returns NULL for any other symbol. */
const char *name_numba(struct arena *arena, struct slice symbol);
