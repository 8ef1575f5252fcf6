/* Whose malloc a process calls, as far as the names of its modules tell. */
#pragma once

#include <stdbool.h>

/* Whether the module brings a malloc that takes the place of the C library's. */
bool module_replaces_malloc(const char *path);
