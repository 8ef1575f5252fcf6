/*
 * A report as few bytes, for keeping very many in memory. The form follows the field tables and
 * changes with them, so it must never leave the process.
 */
#pragma once

#include "base/buffer.h"
#include "report/report.h"

void report_pack(struct buffer *out, const struct report *report);
struct report *report_unpack(struct slice packed);
