/* What crash handlers say before their frames. */
#pragma once

#include "logs/format.h"

/* The detail that names the library whose handler wrote the trace. */
#define HANDLER_DETAIL "crash handler"

/* Where the first line of a known handler begins, or NULL. */
const char *trace_header_locate(struct slice line);

/* Reads such a line, and returns whether it was one. */
bool trace_header_read(struct report *report, const struct log_line *line);

/* Reads a line that goes on with the header of the report's handler. */
bool trace_header_continue(struct report *report, struct slice line);

/* Reads a line in which a handler names the signal only after its frames, as the X server does. */
bool trace_trailer_read(struct report *report, struct slice line);

/*
 * Looks in the lines before a bare trace for a home-made handler's signal, address and pid. The
 * first `frame_lines` of those before the opening one are the trace's own.
 */
void trace_header_read_home_made(struct log_reader *reader, struct report *report,
                                 size_t frame_lines);
