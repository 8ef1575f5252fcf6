/*
 * What one frame of a log says for or against a file being the one that was running: its name, the
 * bytes of the faulting instruction, and the call that must precede a return address.
 */
#pragma once

#include "base/map.h"
#include "cpu/cpu.h"
#include "symbols/naming/sighting.h"

/* Support counts about one for each fact that another build would share one time in ten. */
enum { WEAK_SUPPORT = 1, FAIR_SUPPORT = 2, STRONG_SUPPORT = 3 };

struct file_match {
    const char *contradiction; /* the first, in words for --debug; NULL if there is none */
    int support;
};

/* A file that is being held against a report. */
struct comparison {
    const struct report *report;
    struct module *module;
    const struct cpu *cpu; /* NULL for one whose code cannot be read */
    struct file_match match;
    struct map symbols; /* what each name was found to be; NULL if it is not there */
    struct map weighed; /* positions */
    struct arena arena;
};

void comparison_free(struct comparison *comparison);

/* `otherwise` says what is wrong where the file does not agree. */
void evidence_weigh(struct comparison *comparison, bool agrees, int support, const char *otherwise);

/* Weighs the code at a sighting's position, which also settles an address that may be either. */
void evidence_weigh_code(struct comparison *comparison, struct sighting *sighting);
/* Only where the position was not itself derived from the name. */
void evidence_weigh_name(struct comparison *comparison, const struct sighting *sighting);

/* The file's symbol that a frame is named after, or NULL. */
const struct symbol *evidence_symbol(struct comparison *comparison, const struct frame *frame);
/* `callee` becomes where the call leads, or 0 if it is indirect. */
bool evidence_follows_call(const struct comparison *comparison, uint64_t position,
                           uint64_t *callee);
