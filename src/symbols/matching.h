/*
 * Whether a file is the one that a log speaks of. Most logs give no build id, and a library of the
 * same name from another build would give every frame a plausible and wrong name. So the file is
 * held against all that the log does give: the names and offsets of frames, the bytes of the
 * faulting instruction, and the call that must precede each return address.
 */
#pragma once

#include "symbols/sighting.h"

struct match {
    bool contradicted;
    unsigned support; /* about one for each fact that another build would share one time in ten */
};

/* Gives the sightings their module and their positions in it, and weighs the result. */
struct match match_module(const struct report *report, struct module_sightings *group,
                          struct module *module);
