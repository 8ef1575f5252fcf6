/* What the lines around an incident add to it, whatever its format. */
#pragma once

#include "logs/reader.h"

/*
 * Adds as messages the lines shortly before it that may tell its cause: a full disk, a failed
 * allocation, an assertion in a library's own words.
 */
void context_add_telling_lines(struct log_reader *reader);

/*
 * If the input ends within the incident's last line, and that in a function's name, leaves the
 * frame unnamed: half a name would be another function's.
 */
void context_forget_cut_name(struct log_reader *reader);

/*
 * Reads and keeps the line in which a shell or a launcher says that the process died, if it follows
 * closely. Returns whether there was one.
 */
bool context_read_obituary(struct log_reader *reader);
