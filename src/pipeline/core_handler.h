/*
 * `inquest handle-core`: from a core on standard input to a published report, as root. A worker
 * with no more rights than the crashed process does all the reading, and hands back JSON.
 */
#pragma once

#include "base/error.h"
#include "pipeline/settings.h"

#include <sys/types.h>

struct core_handler {
    const struct settings *settings;
    uint64_t jobs; /* how many may run at once, on the whole machine */
    pid_t pid;

    /* The process is gone, and the core is a whole file that is to be read as this user. */
    bool stored;
    uid_t uid;
    gid_t gid;
};

/* Says why, and returns false, if there is no report or it has not gone everywhere. */
bool core_handler_run(const struct core_handler *handler);
