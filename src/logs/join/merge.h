/* Two reports of one incident, made into one. */
#pragma once

#include "report/report.h"

/*
 * The leading report keeps its format and its stacks, and gains what only the other knew. It is
 * returned, and the other is freed.
 */
struct report *reports_merge(struct report *earlier, struct report *later, bool later_leads);
