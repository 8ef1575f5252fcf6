/*
 * The user's own command, with bytes on its standard input. The bytes reach it that way alone:
 * nothing of them is ever a part of its arguments or its environment.
 */
#pragma once

#include "base/error.h"
#include "base/slice.h"

/*
 * Succeeds if the command exits with 0 by the deadline; past that, it is killed with its children.
 * Its output goes to standard error. Where there is no /bin/sh, it is split at spaces.
 */
bool command_feed(const char *command, struct slice input, int64_t deadline, struct error *error);
