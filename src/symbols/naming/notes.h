/* The notes that say which modules lack symbols, why, and how to get them. */
#pragma once

#include "symbols/naming/identify.h"

/*
 * Call it once the module's frames are named. `matters` says whether its source lines were wanted:
 * nobody needs telling on every crash that an interpreter is stripped.
 */
void notes_explain_module(struct report *report, struct module_set *set,
                          const struct module_sightings *group, struct identification found,
                          bool matters);

/* Removes what a saved report said of a module that has symbols now. */
void notes_retract(struct report *report, const char *path);

/* A core's libraries that have changed are reported even where no frame lies in them. */
void notes_list_changed(struct report *report, const struct module_set *set);
