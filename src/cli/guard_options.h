/* --guard-heap: its options, and getting the library that inquest carries into the command. */
#pragma once

#include "cli/options.h"
#include "target/target.h"

extern const struct option_group guard_options;

/* Checks the options and, if they ask for the guard, makes the library loadable. It warns if
 * `command` cannot be guarded, and fails only on a bad option. */
bool guard_open(const char *command, struct error *error);

/* The hooks of `struct supervision`. They do nothing unless the guard is on. */
void guard_prepare_command(const char *supervisor_folder);
bool guard_wants_fault(pid_t pid, const struct target_signal *fault);
