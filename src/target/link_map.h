/* For a core that does not list its mapped files, as QEMU's do not: the loader's own list. */
#pragma once

#include "base/cursor.h"
#include "target/target.h"

/* Adds the program that the auxiliary vector names, and the libraries that it had loaded. */
void link_map_add_modules(struct target *target, struct cursor auxv);
