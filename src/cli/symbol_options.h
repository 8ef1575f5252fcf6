/* The options that say where binaries and debug files are, for each command that names frames. */
#pragma once

#include "cli/options.h"
#include "symbols/files/search.h"

extern const struct option_group symbol_options;

/* What those options say, for module_set_new(). */
const struct symbol_search *symbol_options_search(void);

/* Fails if a folder that was given is not there. */
bool symbol_options_check(struct error *error);
