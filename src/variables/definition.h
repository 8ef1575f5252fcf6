/* The instruction that last put a value in a register or in a slot of the frame. */
#pragma once

#include "variables/routine.h"
#include "variables/scope.h"

/* One activation, with the code that it has run. */
struct course {
    struct debug_info *info;
    const struct activation *activation;
    struct routine routine;
    const struct node *now; /* the instruction that it is executing */
};

/* A register, or else the eight bytes at an address in the frame. */
struct home {
    int number;
    uint64_t slot;
    uint64_t variable_start; /* of the variable that has the slot, whose address may be known */
};

enum definition_kind {
    DEFINED_UNKNOWN, /* by arithmetic, or by different instructions on different paths */
    DEFINED_AT_ENTRY,
    DEFINED_BY_CALL,
    DEFINED_BY_MOVE,
};

struct definition {
    enum definition_kind kind;
    const struct node *node;
    struct operand from; /* of a move */
    bool stepped;        /* a loop may have added to the value since */
};

/* Where the value that `use` finds at home was defined. Constants other than `value` are ruled out.
 */
struct definition definition_find(const struct course *course, const struct node *use,
                                  struct home home, struct number value);

/* The address that a sum has at an instruction, if it is one in the frame. Its index is left out.
 */
bool frame_address(const struct course *course, const struct node *node, const struct sum *sum,
                   uint64_t *address);

/* What a register held before an instruction, if it holds that still. */
struct number register_before(const struct course *course, const struct node *node, int number);
