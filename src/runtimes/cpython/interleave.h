/* Puts a thread's Python frames among its native ones, each inside the call that runs it. */
#pragma once

#include "runtimes/cpython/frames.h"

void cpython_interleave(struct cpython *python, const cpython_frames *frames, struct stack *stack);
