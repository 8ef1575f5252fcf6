/*
 * Runs machine code on paper, along every path from one place, and follows what happens to the
 * registers and the stack. No condition is evaluated, and a call is stepped over. Paths that have
 * passed fewer calls come first, since any call may be one that never returns.
 *
 *     AUTO_EMULATION struct emulation run = {target, .path = path_from_anything(cpu, entry)};
 *     while (emulation_next(&run))
 *         if (run.path.pc == goal)
 *             return run.path.registers[cpu->sp]; // "sp as it was at the entry, less 40"
 */
#pragma once

#include "target/target.h"

enum { PATH_STORES = 48, PATH_DEPTH = 4 };

/* A word, in terms of how things stood where the emulation began. */
struct term {
    enum {
        TERM_UNKNOWN,
        TERM_SUM,    /* register `base` plus `offset`; with NO_REGISTER, a constant */
        TERM_LOADED, /* the word at that sum */
    } kind;
    int base;
    int64_t offset;
};

struct store {
    struct term address, value;
};

struct path {
    uint64_t pc;
    struct term registers[REGISTER_LIMIT];
    struct store stores[PATH_STORES]; /* the first so many places that it wrote to */
    unsigned store_count;
    bool has_called;
    uint64_t returns[PATH_DEPTH]; /* of the calls that were entered */
    unsigned depth;
    uint64_t marks; /* the user's own. Paths that meet go on as one only if these are equal */
};

/* Set the first two members, and leave the rest zeroed. */
struct emulation {
    struct target *target;
    struct path path;     /* is about to run */
    struct effect effect; /* this instruction */

    enum { EMULATION_FETCH, EMULATION_RUN, EMULATION_SWITCH } next;
    VECTOR(struct path) branches, after_calls;
    size_t calls_resumed;
    struct map seen;
};

void emulation_free(struct emulation *run);
#define AUTO_EMULATION AUTO(emulation_free)

/* Each register stands for itself, so what is found holds at every visit to `pc`. */
struct path path_from_anything(const struct cpu *cpu, uint64_t pc);
/* The known registers are constants, and memory is read from the target. */
struct path path_from_registers(const struct registers *registers);

/* Moves on by one instruction, of any path. False when all have ended, or after some thousands. */
bool emulation_next(struct emulation *run);

/* In place of running the current instruction: ends its path, */
void emulation_drop(struct emulation *run);
/* makes a call and goes into the callee, unless that is too deep, */
void emulation_enter(struct emulation *run, uint64_t callee);
/* or returns from a call that was entered. */
void emulation_leave(struct emulation *run);

/* Of the memory that the current instruction names. */
struct term emulation_accessed_address(const struct emulation *run);
/* Where a return would go now, and the stack pointer after it. */
struct term emulation_return_address(const struct emulation *run);
struct term emulation_sp_after_return(const struct emulation *run);

static inline bool term_is_constant(struct term term)
{
    return term.kind == TERM_SUM && term.base == NO_REGISTER;
}

static inline bool term_equals(struct term a, struct term b)
{
    return a.kind != TERM_UNKNOWN && a.kind == b.kind && a.base == b.base && a.offset == b.offset;
}
