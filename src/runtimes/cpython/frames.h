/*
 * The Python frames of one thread state, and their variables.
 *
 * Until 3.10 every frame has a call of _PyEval_EvalFrameDefault to itself. From 3.11 one call runs
 * a whole group of frames, and leaves a marker on the machine's stack, which ties the group to it
 * without any symbol.
 */
#pragma once

#include "base/cursor.h"
#include "runtimes/cpython/namespace.h"

struct cpython_code {
    uint64_t address;
    const char *name, *file; /* in the report's arena */
    int64_t first_line;
    struct cursor lines;
};

struct cpython_frame {
    uint64_t address;
    const struct cpython_code *code;
    int64_t line;
    uint64_t marker; /* an address in the native frame that runs it; 0 if not known */
};
typedef VECTOR(struct cpython_frame) cpython_frames;

/* Adds frames, innermost first, to a vector in the scratch arena. False if it had to stop early. */
bool cpython_read_frames(struct cpython *python, uint64_t thread_state, cpython_frames *frames);

/* Both give a heap vector of the variables that have a value. */
cpython_bindings cpython_arguments(struct cpython *python, const struct cpython_frame *frame);
cpython_bindings cpython_locals(struct cpython *python, const struct cpython_frame *frame);

/* The first argument, or 0. */
uint64_t cpython_self(struct cpython *python, const struct cpython_frame *frame);

/* Whether the frame runs the named function of the standard `threading` module. */
bool cpython_frame_is_threading(const struct cpython_frame *frame, const char *function);
