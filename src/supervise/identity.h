/*
 * Who may read a process. With CAP_SYS_PTRACE, anyone may. Without it, as root is in most
 * containers, /proc opens only to the process's own user, and an entry point often hands over to
 * another user. Root can still take on that user's identity for opening files.
 */
#pragma once

#include "base/macros.h"

#include <sys/types.h>

bool identity_can_trace_anyone(void);

/* False in a user namespace that maps only some users. The others all appear as "nobody". */
bool identity_sees_all_users(void);

/* From here until identity_restore(), opens files as the owner of the process, where that helps. */
bool identity_borrow(pid_t id);
void identity_restore(const bool *borrowed);

/* AUTO_IDENTITY bool borrowed = identity_borrow(id); */
#define AUTO_IDENTITY UNUSED AUTO(identity_restore)
