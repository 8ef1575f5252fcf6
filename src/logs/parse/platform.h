/*
 * The system and the CPU of a log, in the words of `process.os` and `process.arch`. Every runtime
 * has its own names for them, and many logs only imply them: a .dylib means macOS, eip means x86.
 */
#pragma once

#include "report/report.h"

/*
 * Sets whichever of the two the text names, such as "linux-amd64" or "x86_64-darwin16", unless the
 * report has it already.
 */
void platform_read(struct report *report, struct slice text);

/* The process's own word on its CPU, which overrules the kernel's: they differ under emulation. */
void platform_read_processor(struct report *report, struct slice text);

/* Fills in what is still unknown from the registers, and from the paths of modules and frames. */
void platform_infer(struct report *report);
