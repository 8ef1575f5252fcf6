/* A JavaScript function, as V8's SharedFunctionInfo describes it. */
#pragma once

#include "runtimes/node/v8.h"

enum { V8_NO_POSITION = -1 };

struct v8_function {
    const char *name;         /* in the report's arena; NULL if it has none */
    struct v8_script *script; /* NULL for one that is built in */
    uint64_t bytecode;        /* its BytecodeArray, or 0 */
};

/* Each lasts for the stop, and is NULL if the value is not what it should be. */
const struct v8_function *v8_function(struct v8 *v8, uint64_t shared);
const struct v8_function *v8_function_of_closure(struct v8 *v8, uint64_t closure);

/* The function's frame, at an offset in its script's source or at V8_NO_POSITION. */
struct frame v8_function_frame(struct v8 *v8, const struct v8_function *function, int64_t position);
