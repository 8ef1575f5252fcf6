/*
 * A pointer followed backwards through one activation's instructions, from a use to where it came
 * from, and named on the way in the source's own terms.
 */
#pragma once

#include "variables/definition.h"

/* A use's address is a pointer, plus an offset, plus an index if it has one. */
struct reach {
    struct number pointer;
    int64_t offset;
    bool indexed;
};

struct lead {
    /* The first variable or member that is found to hold the pointer, if any. */
    const char *name;
    const struct node *named_at;
    Dwarf_Die type; /* of the pointer; known without a name for what a call returned */
    struct reach reach;

    enum provenance provenance;
    const struct node *origin;
    const char *source; /* as in struct pointer_step */
    int number;         /* of the register that an argument came in, or NO_REGISTER */
    uint64_t address;   /* that a constant is, or a variable of the frame has */
};

/* Follows the pointer in a sum, as an instruction finds it. `reach` is that of the sum's value. */
struct lead lead_follow(const struct course *course, const struct node *use, struct sum sum,
                        struct reach reach);

/* The same for a pointer that an instruction reads from memory. */
struct lead lead_follow_load(const struct course *course, const struct node *use, struct sum sum,
                             struct reach reach);

/* What the use reaches through the pointer: "percent", "rows[…].width". NULL if it is no field. */
const char *lead_field(struct arena *arena, struct lead *lead);
