/* The values that tell a user which input a frame was working on, as repr() would print them. */
#pragma once

#include "base/buffer.h"
#include "runtimes/cpython/python.h"

/* Adds nothing, and returns false, unless the object is a number or a short str, bytes or path. */
bool cpython_repr(struct cpython *python, uint64_t object, struct buffer *out);
