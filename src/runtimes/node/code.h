/* The machine code that V8 generates while it runs. Its builtins are not among that. */
#pragma once

#include "runtimes/node/function.h"

enum v8_tier { V8_STUB, V8_REGEXP, V8_BASELINE, V8_MAGLEV, V8_TURBOFAN };

struct v8_code {
    enum v8_tier tier;
    uint64_t start, size;
    uint64_t data;      /* baseline code's bytecode, or optimised code's deoptimization data */
    uint64_t positions; /* its table of bytecode offsets, or of source positions */
};

/* A call in optimised code. */
struct v8_safepoint {
    uint64_t offset;        /* to which the call returned before any deoptimization */
    int64_t deoptimization; /* the index of its entry, or -1 */
};

/* The code that covers an address, or NULL. It lasts for the stop. */
const struct v8_code *v8_code_at(struct v8 *v8, uint64_t address);

/* Whether the code is that function's own, as opposed to a caller's or callee's. */
bool v8_code_runs(struct v8 *v8, const struct v8_code *code, const struct v8_function *function);

struct v8_safepoint v8_safepoint_at(struct v8 *v8, const struct v8_code *code,
                                    uint64_t return_address);

/* The function that is literal `index` of optimised code, or NULL. */
const struct v8_function *v8_code_literal(struct v8 *v8, const struct v8_code *code, int64_t index);
