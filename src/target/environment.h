/* The environment with which a process started, live or in a core. */
#pragma once

#include "target/target.h"

/* The variable's value, or NULL. */
char *target_variable(struct target *target, const char *name, struct arena *arena);
