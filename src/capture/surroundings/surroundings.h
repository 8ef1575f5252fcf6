/*
 * What was around a live process, read from /proc before it vanishes and seen as the process saw
 * it, through its own root and mounts. Everything here is optional: a fact that cannot be read is
 * left out. `tid` is any thread of the process that still has its memory.
 */
#pragma once

#include "report/report.h"

/*
 * Records the file behind a bus error, memory, nearly spent limits, runtimes' settings and dumps.
 * Call it last: it goes by the report's signal and runtimes, and masks the secrets of the
 * process's environment wherever the report has picked them up.
 */
void surroundings_capture(struct report *report, pid_t tid);

/*
 * SIGKILL names no sender, but the kernel counts what its OOM killer ends. A kill is the OOM
 * killer's if the count holds one that no earlier death accounts for. The ledger of those is
 * shared with forked children, and lasts as long as the process.
 */
struct oom_baseline {
    struct oom_ledger *ledger;
};

/* Call it before the command starts. */
struct oom_baseline oom_baseline_take(void);

/* Call it once for each death by SIGKILL; `tid` is 0 if the process is gone already. */
void surroundings_capture_oom(struct report *report, pid_t tid,
                              const struct oom_baseline *baseline);
