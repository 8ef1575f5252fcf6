/* The code that an entry covers, in whichever way its version of DWARF gives it. */
#pragma once

#include "symbols/dwarf/intervals.h"
#include "symbols/dwarf/unit.h"

/* Adds a claim by `owner` on each of the entry's ranges. */
void ranges_claim(const struct dwarf_unit *unit, const struct dwarf_entry *entry, uint32_t owner,
                  claim_list *claims);
