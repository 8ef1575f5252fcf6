/*
 * A report's frames, gathered by module. Everything about a module (which file it is, whether that
 * is the right build, what to read from it) is decided once, from all of its frames together.
 */
#pragma once

#include "report/report.h"
#include "symbols/module.h"

enum address_kind {
    ADDRESS_RETURN, /* it follows a call, whose line is the one that is wanted */
    ADDRESS_EXACT,
    ADDRESS_EITHER, /* in a log, after what may be a signal trampoline */
};

struct sighting {
    struct frame *frame;
    const struct frame *callee; /* the frame before it, or NULL */
    enum address_kind kind;
    bool has_inlined; /* the report has the calls that are inlined into it */
    bool faulted;     /* it is the innermost frame of the failing thread */
    bool relevant;    /* it is among the frames that the report is about */

    /* Once the module is known: */
    struct module *module;
    struct number position; /* its address in the file */
};

struct module_sightings {
    const char *path;
    const struct loaded_module *listed; /* or NULL */
    VECTOR(struct sighting) list;
};
typedef VECTOR(struct module_sightings) sighting_groups;

/* The result points at the report's frames, so those must stay in place while it is in use. */
sighting_groups sightings_gather(struct report *report, struct arena *arena);

/* The address to look up for a sighting that has a position. */
static inline uint64_t sighting_instruction(const struct sighting *sighting)
{
    return sighting->position.value - (sighting->kind != ADDRESS_EXACT);
}
