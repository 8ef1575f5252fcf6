/* How well a report's stacks read, by which to choose between two ways of reading an export. */
#pragma once

#include "report/report.h"

/* 0 if it has no frames. Ratings are added up, and only compared with one another. */
size_t report_rate_stacks(const struct report *report);
