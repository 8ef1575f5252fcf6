/* V8's tables from an offset in bytecode or in machine code to a place in the source. */
#pragma once

#include "runtimes/node/function.h"

enum { V8_NOT_INLINED = -1 };

struct v8_position {
    int64_t offset;   /* in the script, or V8_NO_POSITION */
    int64_t inlining; /* which inlined call it lies in, or V8_NOT_INLINED */
};

struct v8_position v8_position_unpack(uint64_t packed);

/* The last entry of a source position table at or before an offset in the code. */
struct v8_position v8_position_find(struct v8 *v8, uint64_t table, int64_t code_offset);

/* The offset in the script of the instruction at `offset` in a BytecodeArray. */
int64_t v8_bytecode_position(struct v8 *v8, uint64_t bytecode, int64_t offset);

/* The same for the instruction whose baseline code includes `code_offset`, by that code's table. */
int64_t v8_baseline_position(struct v8 *v8, uint64_t bytecode, uint64_t table,
                             uint64_t code_offset);
