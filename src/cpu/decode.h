/* What the processors' instruction decoders share. */
#pragma once

#include "cpu/cpu.h"

#include <capstone/capstone.h>

/*
 * Decodes the first instruction of `code`, with its operands, and gives `instruction` its text and
 * length. Returns NULL if Capstone does not know it; else the result is valid until the next call
 * on this thread.
 */
const cs_insn *decode_with_capstone(cs_arch arch, cs_mode mode, const uint8_t *code, size_t size,
                                    uint64_t pc, struct instruction *instruction);

bool x86_64_decode(const uint8_t *code, size_t size, const struct registers *registers,
                   uint64_t reported, struct instruction *instruction);
