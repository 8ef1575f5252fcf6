/*
 * Lets a scan go on while the reports that it has found are named, diagnosed and written. A log
 * with a few incidents needs no such thing, so a second thread starts only once there are many.
 * The reports keep their order, and only one at a time is being dealt with.
 */
#pragma once

#include "logs/scan.h"

/* As scan_log(), but `found` may be called on another thread, and has returned when this does. */
void scan_log_with_handoff(struct stream *text, const struct scan_listener *listener);
