/* Finding the program that a command names. */
#pragma once

#include "base/arena.h"

/* Its path, as execvp() would find it; or NULL. */
const char *search_path_find(struct arena *arena, const char *command);
