/*
 * The instructions that a call runs until it returns, as a graph that can be walked backwards. It
 * is decoded from the entry on, so it needs no symbols, and takes in cold parts and tail calls.
 */
#pragma once

#include "target/callee.h"

struct node {
    uint64_t address;
    struct effect effect;
    index_list predecessors;
};

struct routine {
    VECTOR(struct node) nodes; /* the entry first */
    struct map by_address;
    bool has_switch; /* it jumps through a table, so some of its edges are guessed */
    struct arena arena;
};

#define AUTO_ROUTINE AUTO(routine_free)

/* Jumps are followed only into the module that has `goal`. False if the routine is too long. */
bool routine_read(struct routine *routine, struct target *target, uint64_t entry, uint64_t goal);
void routine_free(struct routine *routine);

/* The instruction that has this address in it, or NULL. */
const struct node *routine_node_at(const struct routine *routine, uint64_t address);
