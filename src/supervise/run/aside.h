/*
 * Some programs cannot run traced: debuggers and LeakSanitizer need ptrace for themselves, and the
 * kernel withholds setuid privileges from a process whose tracer lacks them. The supervisor looks
 * at each program as it starts, and steps aside for these.
 */
#pragma once

#include "base/macros.h"

#include <sys/types.h>

/* What is known of recently seen executables. A zeroed struct is an empty cache. */
struct aside_cache {
    struct aside_entry {
        uint64_t identity;
        bool uses_ptrace;
    } entries[256];
};

/* For a process that is stopped after an exec. If true, it is ready to be detached. */
bool aside_is_needed(struct aside_cache *cache, pid_t pid);

/*
 * Whether a command that is yet to start is one with privileges. This also finds those that may not
 * be read, as sudo is installed on some systems, of which /proc will say nothing later.
 */
bool aside_is_needed_for(const char *command);
