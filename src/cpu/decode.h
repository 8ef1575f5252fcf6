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

/* Why nothing could be decoded, once that has been tried; else NULL. */
const char *decode_problem(void);

/* The general registers that the instruction writes, as bits. `number` names Capstone's. */
uint64_t decoded_writes(const cs_insn *decoded, int (*number)(unsigned name));
bool decoded_is_in_group(const cs_insn *decoded, cs_group_type group);

/* The DWARF number of one of Capstone's registers, or of the one that it is part of; or -1. */
int x86_64_register_number(unsigned name);
int aarch64_register_number(unsigned name);

/* Whether its first register is not stored, but is told whether the store took place. */
bool aarch64_stores_exclusively(const cs_insn *decoded);
/* The bytes that a load or a store moves for each of its registers; 0 for a list of vectors. */
unsigned aarch64_register_size(const cs_insn *decoded);

/* An instruction that reads and writes memory in one step: cas, swp, ldadd and their like. */
struct aarch64_atomic {
    char text[48];
    int base;         /* the register with the address */
    unsigned size;    /* in bytes */
    uint64_t results; /* a bit for each register that gets what was there */
};
bool aarch64_read_atomic(const uint8_t *code, size_t size, struct aarch64_atomic *atomic);

/* What the encoding alone says of an instruction with a VEX or an EVEX prefix. */
struct x86_64_vector {
    unsigned length;
    bool is_evex, has_memory, stores;
    int base;         /* of the operand in memory, or NO_REGISTER */
    bool is_base_all; /* that operand has no index and no displacement */
    uint64_t spoiled; /* a bit for each general register that it may write */
};
bool x86_64_read_vector(const uint8_t *start, size_t size, struct x86_64_vector *vector);

/* DWARF numbers, by the numbers that instructions have for registers. */
extern const uint8_t x86_64_encoded_registers[16];
enum access x86_64_operand_access(const cs_insn *decoded, const cs_x86_op *operand);

bool x86_64_decode(const uint8_t *code, size_t size, const struct registers *registers,
                   uint64_t reported, struct instruction *instruction);
bool x86_64_decode_effect(const uint8_t *code, size_t size, uint64_t pc, struct effect *effect);
bool aarch64_decode_effect(const uint8_t *code, size_t size, uint64_t pc, struct effect *effect);
