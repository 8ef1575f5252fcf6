/* OpenJ9's Java frames are not read from its process, but it writes them out as it crashes. */
#pragma once

#include "report/report.h"

/*
 * If the report is of a crashed OpenJ9 whose javacore is at hand, adds that file's Java frames
 * after the native ones of each thread. `thread` is one of the process's, which is still held.
 */
void javacore_add_frames(struct report *report, pid_t thread);
