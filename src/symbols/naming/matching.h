/*
 * Where a log's frames lie in a file, and whether that file is the one that the log speaks of. Most
 * logs give no build id, and a library of the same name from another build would give every frame
 * a plausible and wrong name. So the file is held against all that the log does give.
 */
#pragma once

#include "symbols/naming/evidence.h"

/* Gives the sightings their module and their positions in it, and weighs the result. */
struct file_match match_module(const struct report *report, struct module_sightings *group,
                               struct module *module);
