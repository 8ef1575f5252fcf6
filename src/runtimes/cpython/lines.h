/* From an instruction to its line. CPython has had three formats of line table. */
#pragma once

#include "base/cursor.h"

/* `offset` is in bytes from the start of the bytecode. Returns 0 for an instruction without one. */
int64_t cpython_line_at(unsigned minor, struct cursor table, int64_t first_line, int64_t offset);
