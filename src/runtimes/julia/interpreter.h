/*
 * Top-level code is usually interpreted, so the machine's stack shows only the interpreter. Each
 * activation of it leaves its state in the task's chain of garbage-collection roots, on the stack.
 */
#pragma once

#include "runtimes/julia/process.h"

/* Attaches a frame, with its file and line, for each piece of code that `task` is interpreting. */
void interpreter_add_frames(struct julia *julia, uint64_t task, struct stack *stack);
