/*
 * A Rust program whose main thread panics unwinds its stack, frees the message, and only then
 * exits. So it has to be stopped as it enters the unwinder, which it calls through a slot that the
 * loader fills. A hardware watchpoint on that slot changes no code and costs nothing until then.
 *
 * It is a perf event, and not ptrace's own debug registers, since those would outlive a supervisor
 * that is killed and turn the next panic into a SIGTRAP. Where perf events are denied there is
 * none.
 */
#pragma once

#include "target/target.h"

struct tripwire {
    uint64_t slot; /* 0 for a process that has none, and then the rest means nothing */
    int event;     /* -1 once it has been tripped too often */
    int snapshot;  /* a file in memory, for what a worker saw at the latest panic; or -1 */
    unsigned trips;
    bool examined; /* the stop that is about to be answered has had its worker */
};

/* For a process that has stopped after an exec. The slot is this far beyond its entry point. */
void tripwire_lay(struct tripwire *tripwire, pid_t pid, uint64_t distance);

/* Whether a signal comes from it. The program must then never get that. */
bool tripwire_has_sent(const struct tripwire *tripwire, const siginfo_t *info);

/* For such a signal. Returns whether it is a panic's, which is now to be examined. */
bool tripwire_take_panic(struct tripwire *tripwire, const struct target_signal *signal);

static inline bool tripwire_has_snapshot(const struct tripwire *tripwire)
{
    return tripwire->slot && tripwire->snapshot >= 0;
}

/* A descriptor that may outlive the process's record; or -1. */
int tripwire_copy_snapshot(const struct tripwire *tripwire);

void tripwire_remove(struct tripwire *tripwire);
