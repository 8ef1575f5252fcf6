/*
 * What `inquest run` does when its supervisor calls back: which deaths are incidents, and how each
 * becomes a report. See struct supervision for where each function runs.
 */
#pragma once

#include "supervise/run/supervisor.h"

/* Call it before the command starts. */
void run_reports_prepare(void);

bool run_wants_death(struct subject *subject);
enum outcome run_examine(const struct subject *subject, const struct holder *holder);
enum outcome run_summarize(const struct subject *subject, const char *failure);
