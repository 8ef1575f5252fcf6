/*
 * What `run` and `attach --wait` do when their supervisor calls back: which deaths are incidents,
 * and how each becomes a report. See struct supervision for where each function runs.
 */
#pragma once

#include "capture/surroundings/surroundings.h"
#include "pipeline/publish.h"
#include "pipeline/run_memory.h"
#include "pipeline/run_watch.h"
#include "supervise/run/supervisor.h"

/* The context of the callbacks. */
struct run_reports {
    struct publisher publisher;
    struct oom_baseline oom_baseline;
    int at_timeout; /* a gathering */
    struct watch watch;
    struct memory_watch memory;
};

/* Call it before the command starts. Without --output, reports go to `usual_stream`. */
bool run_reports_open(struct run_reports *run, const struct settings *settings, int usual_stream,
                      struct error *error);

/* A supervision that ends in these reports. The caller adds the command, and its own options. */
struct supervision run_reports_supervision(struct run_reports *run);
