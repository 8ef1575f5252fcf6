/* The walk over a unit's entries that finds its functions and the calls inlined into them. */
#pragma once

#include "symbols/dwarf/line_header.h"

/* Fills the draft's scopes and boundaries; from a damaged unit, with what precedes the damage. */
void scopes_collect(const struct dwarf_unit *unit, struct line_header *lines,
                    struct table_draft *draft);
