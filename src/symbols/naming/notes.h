/* The one note that says which modules lack symbols, why, and how to get them. */
#pragma once

#include "symbols/naming/identify.h"

/* Why a module's frames lack names or lines. Each reason has its own remedy. */
enum gap_reason {
    GAP_STRIPPED_OWN,    /* the user can build it again */
    GAP_STRIPPED_SYSTEM, /* the distribution has a debug package */
    GAP_STRIPPED_OTHER,  /* somebody else's package */
    GAP_REPLACED,        /* since it was loaded, so only its image in memory was read */
    GAP_MISSING,
    GAP_CHANGED,
    GAP_UNCONFIRMED,
    GAP_REASON_COUNT
};

/* What naming one report has left undone. A zeroed struct is empty. */
struct symbol_gaps {
    string_list paths[GAP_REASON_COUNT];
    bool names;        /* some frame lacks even its function's name */
    bool downloadable; /* some module has a build id to ask a server for */
    bool any_filled;   /* frames were named that had no name, or no line, before */
};

/*
 * Call it once the module's frames are named. `matters` says whether its source lines were wanted:
 * nobody needs telling on every crash that an interpreter is stripped.
 */
void gaps_add_module(struct symbol_gaps *gaps, struct report *report,
                     const struct module_sightings *group, enum identity found, bool matters);

/* A core's libraries that have changed are reported even where no frame lies in them. */
void gaps_add_changed(struct symbol_gaps *gaps, struct report *report,
                      const struct module_set *set);

/* A saved report keeps the note from where it was made, unless more is known now. */
void gaps_write_note(const struct symbol_gaps *gaps, struct report *report, struct module_set *set);
