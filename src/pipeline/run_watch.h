/*
 * `inquest run --watch`. Each process is read and watched as it runs. It is stopped only once that
 * shows a deadlock, or a wait for a lock in a process that makes no progress at all.
 */
#pragma once

#include "pipeline/publish.h"
#include "supervise/hold.h"
#include "supervise/trigger.h"
#include "supervise/worker.h"

struct watch {
    int gathering;
    struct reported *reported; /* shared by all workers */
};

/* Call it before forking. */
struct watch watch_open(void);

/* These run in workers: the first for each process, and then the second. */
enum outcome watch_examine(const struct watch *watch, struct publisher *publisher,
                           const struct trigger *trigger, const struct holder *holder);
enum outcome watch_conclude(const struct watch *watch, struct publisher *publisher);
