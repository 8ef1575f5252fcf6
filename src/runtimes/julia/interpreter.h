/*
 * Top-level code is usually interpreted, so the machine's stack shows only the interpreter. Each
 * activation of it keeps its state, which names the code and the statement, in its own stack frame.
 */
#pragma once

#include "runtimes/julia/process.h"

/* Attaches a frame, with its file and line, for each piece of code that is being interpreted. */
void interpreter_add_frames(struct julia *julia, struct stack *stack);
