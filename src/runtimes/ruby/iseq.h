/*
 * What Ruby's own backtraces say of a piece of bytecode (an iseq) or a C function: its label, file
 * and line. Labels are `block in run` to 3.3, and name the method's owner from 3.4:
 * `block in Job#run`. Text is in the report's arena, and NULL where it cannot be read.
 */
#pragma once

#include "runtimes/ruby/vm.h"

/* `method` is the method entry of the frame, or 0. */
const char *ruby_iseq_label(struct ruby *ruby, uint64_t iseq, uint64_t method);
const char *ruby_cfunc_label(struct ruby *ruby, uint64_t method);

const char *ruby_iseq_path(struct ruby *ruby, uint64_t iseq);

/* `pc` is past the instruction, as a frame has it. Returns 0 if it is not in the iseq. */
int64_t ruby_iseq_line(struct ruby *ruby, uint64_t iseq, uint64_t pc);

/* Whether it is the body of a `rescue` or `ensure`, which has a frame of its own. */
bool ruby_iseq_is_handler(struct ruby *ruby, uint64_t iseq);

/* The address of a field of the iseq's body. */
static inline uint64_t ruby_iseq_field(const struct ruby *ruby, uint64_t iseq, uint32_t offset)
{
    return ruby_word(ruby, iseq + ruby->at.iseq_body) + offset;
}
