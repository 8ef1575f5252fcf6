/* What Apple's crash reports say in the same words, whether they are text or JSON. */
#pragma once

#include "report/report.h"

/* From the Mach exception, such as "EXC_BAD_ACCESS", and the signal that ended the process. */
void apple_read_exception(struct report *report, struct slice type, struct slice signal);

/* Whether the text has the exception's code: "KERN_INVALID_ADDRESS at 0x0000000000000008". */
bool apple_read_code(struct report *report, struct slice text);

/* Whether the line is the one of the "VM Region Info" that an arrow marks as hit. */
bool apple_read_region(struct report *report, struct slice line);

/* A line of the "Application Specific Information", where libraries leave their last words. */
void apple_read_message(struct report *report, struct slice line);

/* Draws the conclusions that need the whole report. */
void apple_finish(struct report *report);
