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
    struct cursor lines, handlers;
};

struct cpython_frame {
    uint64_t address;
    const struct cpython_code *code;
    int64_t offset; /* of its instruction, in bytes; negative before the first */
    int64_t line;
    uint64_t marker; /* an address in the native frame that runs it; 0 if not known */
};
typedef VECTOR(struct cpython_frame) cpython_frames;

/* Adds frames, innermost first, to a vector in the scratch arena. False if it had to stop early. */
bool cpython_read_frames(struct cpython *python, uint64_t thread_state, cpython_frames *frames);

/* The same from a frame that is on no thread, such as a suspended greenlet's. */
bool cpython_read_callers(struct cpython *python, uint64_t frame, cpython_frames *frames);

/* The frame of a generator or a coroutine. False for any other object, and for one that has ended.
 */
bool cpython_read_coroutine(struct cpython *python, uint64_t object, struct cpython_frame *frame);

/* The address of the frame that a frame object stands for. */
uint64_t cpython_frame_of_object(struct cpython *python, uint64_t object);

/* A frame's stack of values, from the bottom. Its depth is known only while it is suspended. */
uint64_t cpython_stack_item(struct cpython *python, const struct cpython_frame *frame,
                            uint64_t index);
uint64_t cpython_stack_depth(struct cpython *python, const struct cpython_frame *frame);

/* Both give a heap vector of the variables that have a value. */
cpython_bindings cpython_arguments(struct cpython *python, const struct cpython_frame *frame);
cpython_bindings cpython_locals(struct cpython *python, const struct cpython_frame *frame);

/* The first argument, and a variable by its name; or 0. */
uint64_t cpython_self(struct cpython *python, const struct cpython_frame *frame);
uint64_t cpython_local(struct cpython *python, const struct cpython_frame *frame, const char *name);

/* Whether the frame runs a function, or with NULL any, of a file such as "asyncio/locks.py". */
bool cpython_frame_is(const struct cpython_frame *frame, const char *file, const char *function);
