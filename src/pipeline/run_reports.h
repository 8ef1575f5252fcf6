/*
 * What `inquest run` does when its supervisor calls back: which deaths are incidents, and how each
 * becomes a report. See struct supervision for where each function runs.
 */
#pragma once

#include "capture/surroundings/surroundings.h"
#include "pipeline/publish.h"
#include "pipeline/run_watch.h"
#include "supervise/run/supervisor.h"

/* The context of the callbacks. */
struct run_reports {
    struct publisher publisher;
    struct oom_baseline oom_baseline;
    int at_timeout; /* a gathering */
    struct watch watch;
};

/* Call it before the command starts. */
bool run_reports_open(struct run_reports *run, const struct settings *settings,
                      struct error *error);

bool run_wants_exit(pid_t thread, int status);
bool run_wants_death(void *context, struct trigger *trigger);
enum outcome run_examine(void *context, const struct trigger *trigger, const struct holder *holder);
enum outcome run_conclude(void *context, enum trigger_kind kind);
enum outcome run_summarize(void *context, const struct trigger *trigger, const char *failure);
