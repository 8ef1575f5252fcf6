/*
 * A line program is run by a state machine that gives out rows of address, file and line, in
 * sequences of rising addresses. This turns it into one sorted list, a row for each change of line.
 */
#pragma once

#include "symbols/dwarf/line_header.h"

void line_program_run(struct line_header *header, struct table_draft *draft);
