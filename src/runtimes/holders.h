/* Some runtimes say who holds a lock only when asked about that lock, by way of its waiters. */
#pragma once

#include "report/report.h"

/* Adds each awaited lock of these kinds, a list from WORDS(), to its owner's `holds`, once. */
void holders_list_awaited(struct report *report, const char *const *kinds);
