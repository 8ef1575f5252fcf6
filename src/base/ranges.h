/* Sets of ranks or pids in few words: "0-4,6,7". Each sorts the numbers, and is NULL for none. */
#pragma once

#include "base/vector.h"

const char *ranges_format(struct arena *arena, address_list *numbers);
/* The numbers below `end` that are not among them. */
const char *ranges_format_gaps(struct arena *arena, address_list *numbers, uint64_t end);
