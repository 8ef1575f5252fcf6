/* Decides which file, if any, a module's frames may be named from. */
#pragma once

#include "symbols/module_set.h"
#include "symbols/naming/sighting.h"

enum identity {
    IDENTITY_FOUND,
    IDENTITY_MISSING,
    IDENTITY_CHANGED,     /* there is such a file, but it is from another build */
    IDENTITY_UNCONFIRMED, /* there is one, but nothing shows that it is the right one */
};

/* Where the file is found, each sighting has its module, and its position if that can be told. */
enum identity identify_module(const struct report *report, struct module_set *set,
                              struct module_sightings *group);
