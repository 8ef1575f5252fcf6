/* Frames as Node.js prints them, in its text and in its diagnostic reports alike. */
#pragma once

#include "report/report.h"

/* "node::Abort() [/usr/bin/node]". The name may be missing, and on Windows the module is. */
void node_read_native(struct report *report, struct slice text, struct frame *frame);

/* "parse (/app/index.js:3:9)", or the place alone. False if the text is neither. */
bool node_read_script(struct report *report, struct slice text, struct frame *frame);
