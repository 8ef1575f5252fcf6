/*
 * Root giving up its rights for good, before it reads memory and files that a user controls.
 * Descriptors that are open stay usable. The caller must have one thread, and must exit after a
 * failure, which may leave it half confined.
 */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/*
 * Takes on a process's root directory, user, groups and capabilities. /proc goes on showing the
 * caller's own pid namespace. The libraries under another root are a stranger's, so none can be
 * loaded from then on.
 */
bool confine_like_process(pid_t thread, struct error *error);

/* For when the process is gone: takes on a user and a group, with no capability. */
bool confine_to_user(uid_t uid, gid_t gid, struct error *error);
