/*
 * What an instruction does with control and with pointers, in terms that are the same for every
 * processor. It is enough to follow a pointer backwards through a function, and no more: any other
 * result only spoils the place that it is written to.
 */
#pragma once

#include "base/macros.h"

enum { NO_REGISTER = -1, MOST_MOVES = 3 };

/* base + index * scale + offset. With neither register, it is a constant. */
struct sum {
    int base, index;
    unsigned scale;
    int64_t offset;
};

enum operand_kind {
    OPERAND_UNKNOWN,
    OPERAND_VALUE,  /* the sum itself; as a destination, its base register */
    OPERAND_MEMORY, /* the `size` bytes at the sum */
};

struct operand {
    enum operand_kind kind;
    struct sum sum;
    unsigned size;
};

/* A source is known only where a whole pointer is moved. */
struct move {
    struct operand to, from;
};

enum flow {
    FLOW_NEXT,
    FLOW_CALL,
    FLOW_BRANCH, /* to the destination, or to the next instruction */
    FLOW_JUMP,
    FLOW_STOP, /* a return or a trap */
};

struct effect {
    unsigned length;
    enum flow flow;
    bool is_padding, returns;
    struct operand destination; /* of a call, a branch or a jump */
    struct move moves[MOST_MOVES];
    unsigned move_count;
    uint64_t spoiled;      /* a bit for each register that it writes; a move says more of some */
    struct operand memory; /* what it reads or writes, if it names that */
};

static inline uint64_t register_bit(int number)
{
    return number < 0 ? 0 : UINT64_C(1) << number;
}

/* A register plus an offset; with NO_REGISTER, a constant. */
static inline struct operand operand_at(int base, int64_t offset)
{
    return (struct operand){OPERAND_VALUE, {base, NO_REGISTER, 1, offset}, sizeof(uint64_t)};
}

static inline bool operand_is_constant(const struct operand *operand)
{
    return operand->kind == OPERAND_VALUE && operand->sum.base == NO_REGISTER &&
           operand->sum.index == NO_REGISTER;
}

static inline void effect_add_move(struct effect *effect, struct operand to, struct operand from)
{
    if (to.kind != OPERAND_UNKNOWN && effect->move_count < MOST_MOVES)
        effect->moves[effect->move_count++] = (struct move){to, from};
}
