/* The many ways in which crash handlers print a frame. */
#pragma once

#include "report/report.h"

struct trace_frame {
    struct frame frame;
    struct number position; /* as the line numbers it */
};

/*
 * Reads a frame in a form that no other text has. With `announced`, when a header has said that
 * frames follow, it also reads those that other text could resemble.
 */
bool trace_frame_read(struct report *report, struct slice line, bool announced,
                      struct trace_frame *read);

/* Where a frame of an unmistakable form begins in a line, with its number; or NULL. */
const char *trace_frame_locate(struct slice line);
