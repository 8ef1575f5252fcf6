/*
 * Capstone 4 lacks much of AVX-512, with the mask instructions. What matters of those is plain to
 * read: after the prefix come an opcode, a ModRM byte with what it brings, and perhaps a constant.
 */
#include "cpu/decode.h"

#include <string.h>

enum { VEX_SHORT = 0xc5, VEX_LONG = 0xc4, EVEX = 0x62, NOT_R = 0x80, NOT_B = 0x20 };
enum { MAP_0F = 1, MAP_0F38, MAP_0F3A };
enum { IMPLIES_F3 = 2 };

#define IS_ONE_OF(opcode, ...)                                                                     \
    memchr(((const uint8_t[]){__VA_ARGS__}), opcode, sizeof((const uint8_t[]){__VA_ARGS__}))

static bool stores(unsigned map, unsigned implied_prefix, uint8_t opcode)
{
    /* These narrow their elements as they store them. */
    bool narrows =
        implied_prefix == IMPLIES_F3 && opcode >= 0x10 && opcode <= 0x35 && (opcode & 0xf) <= 5;
    if (map == MAP_0F38)
        return narrows || IS_ONE_OF(opcode, 0x63, 0x8a, 0x8b, 0xa0, 0xa1, 0xa2, 0xa3);
    if (map == MAP_0F3A)
        return IS_ONE_OF(opcode, 0x14, 0x15, 0x16, 0x17, 0x19, 0x1b, 0x1d, 0x39, 0x3b);
    return (opcode == 0x7e && implied_prefix != IMPLIES_F3) ||
           IS_ONE_OF(opcode, 0x11, 0x13, 0x17, 0x29, 0x2b, 0x7f, 0x91, 0xd6, 0xe7);
}

static bool ends_with_constant(unsigned map, uint8_t opcode)
{
    return map == MAP_0F3A ||
           (map == MAP_0F && IS_ONE_OF(opcode, 0x70, 0x71, 0x72, 0x73, 0xc2, 0xc4, 0xc5, 0xc6));
}

/* The few that do name it in ModRM, in one field or the other. */
static bool may_write_general_register(uint8_t opcode)
{
    return IS_ONE_OF(opcode, 0x14, 0x15, 0x16, 0x17, 0x2c, 0x2d, 0x50, 0x78, 0x79, 0x7e, 0x93, 0xc5,
                     0xd7);
}

/* Returns the length of a ModRM byte with what it brings. */
static unsigned read_operand(const uint8_t *modrm, unsigned high_base, struct x86_64_vector *vector)
{
    enum { MOD_REGISTER = 3, RM_SIB = 4, RM_NO_BASE = 5 };
    unsigned mod = modrm[0] >> 6, rm = modrm[0] & 7;
    if (mod == MOD_REGISTER)
        return 1;
    unsigned base = rm == RM_SIB ? modrm[1] & 7 : rm;
    bool has_base = mod != 0 || base != RM_NO_BASE;
    vector->has_memory = true;
    vector->is_base_all = mod == 0 && rm != RM_SIB;
    if (has_base)
        vector->base = x86_64_encoded_registers[base + high_base];
    return 1 + (rm == RM_SIB) + (mod == 1 ? 1 : mod == 2 || !has_base ? 4 : 0);
}

bool x86_64_read_vector(const uint8_t *start, size_t size, struct x86_64_vector *vector)
{
    uint8_t code[INSTRUCTION_LIMIT] = {0};
    memcpy(code, start, MIN(size, sizeof code));
    if (code[0] != VEX_SHORT && code[0] != VEX_LONG && code[0] != EVEX)
        return false;
    bool is_short = code[0] == VEX_SHORT;
    unsigned prefix = is_short ? 2 : code[0] == VEX_LONG ? 3 : 4;
    unsigned map = is_short ? MAP_0F : code[1] & 3;
    unsigned high_register = code[1] & NOT_R ? 0 : 8,
             high_base = is_short || code[1] & NOT_B ? 0 : 8;
    uint8_t opcode = code[prefix], modrm = code[prefix + 1];

    *vector = (struct x86_64_vector){.is_evex = code[0] == EVEX, .base = NO_REGISTER};
    vector->length = prefix + 1 + read_operand(code + prefix + 1, high_base, vector) +
                     ends_with_constant(map, opcode);
    vector->stores = vector->has_memory && stores(map, code[is_short ? 1 : 2] & 3, opcode);
    if (may_write_general_register(opcode))
        vector->spoiled = register_bit(x86_64_encoded_registers[(modrm >> 3 & 7) + high_register]) |
                          register_bit(x86_64_encoded_registers[(modrm & 7) + high_base]);
    return vector->length <= size;
}
