/*
 * The stage that gives a report's native frames their functions, files, lines and inlined calls.
 * It works from what a frame says of its place in a module, so it serves a live process, a core, a
 * log and a saved report alike. It adds only what is missing, and notes say what it could not add.
 */
#pragma once

#include "report/report.h"
#include "symbols/module_set.h"

/*
 * Unless `everything` is wanted, frames of libc and of runtimes get only their names, from symbol
 * tables, except where the faulting instruction is their own.
 */
void symbols_name_frames(struct report *report, struct module_set *set, bool everything);
