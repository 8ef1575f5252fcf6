/* Some runtimes say who holds a lock only when asked about that lock, by way of its waiters. */
#pragma once

#include "report/report.h"

/* Adds each awaited lock that a thread can hold to its owner's `holds`, once. */
void holders_list_awaited(struct report *report);
