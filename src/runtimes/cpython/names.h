/* What the program calls a lock, a queue or a pool: a global, an attribute or a local variable. */
#pragma once

#include "runtimes/cpython/frames.h"

/* Searches a few frames, from frame `first` outwards. In the report's arena; or NULL. */
const char *cpython_name_object(struct cpython *python, const cpython_frames *frames, size_t first,
                                uint64_t object);
