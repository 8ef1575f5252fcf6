/* The functions that are running at a call in optimised code. */
#pragma once

#include "runtimes/node/code.h"

struct v8_call {
    const struct v8_function *function;
    int64_t position; /* in its script, or V8_NO_POSITION */
};
typedef VECTOR(struct v8_call) v8_call_list;

/*
 * Adds them to a vector on the heap, innermost first, ending with `function`, whose code it is.
 * Returns false where V8 has not recorded them.
 */
bool v8_inlined_calls(struct v8 *v8, const struct v8_code *code, const struct v8_function *function,
                      uint64_t return_address, v8_call_list *calls);
