/* --no-locals, for each command that would show the values in frames. */
#pragma once

#include "cli/options.h"

extern const struct option_group locals_options;

bool locals_wanted(void);
