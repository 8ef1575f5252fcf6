/*
 * A translation is V8's recipe for turning one optimised frame back into the interpreter's frames:
 * a list of instructions, each an opcode and its operands.
 */
#pragma once

#include "base/cursor.h"
#include "runtimes/node/layout.h"

struct translated_frame {
    int64_t bytecode_offset;
    int64_t literal; /* which of the code's literals is its function */
};
typedef VECTOR(struct translated_frame) translated_frames;

/* Adds the frames of the translation at `start` to a vector on the heap, outermost first. */
bool translation_read(const struct v8_opcodes *opcodes, struct cursor translations, size_t start,
                      translated_frames *frames);
