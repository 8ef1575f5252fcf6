/* The loader's own list of what it has loaded. */
#pragma once

#include "base/cursor.h"
#include "target/target.h"

/* The public start of a `struct link_map`, as <link.h> has it. */
struct link {
    uint64_t bias, name, dynamic, next;
};
typedef VECTOR(struct link) link_list;

/* A heap vector, the program first; empty for a static program. */
link_list link_map_read(struct target *target);

/*
 * For a core that does not list its mapped files, as QEMU's do not: adds the program that the
 * auxiliary vector names, and the libraries that it had loaded.
 */
void link_map_add_modules(struct target *target, struct cursor auxv);
