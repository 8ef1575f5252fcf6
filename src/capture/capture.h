/*
 * Fills a report from a target, in three phases. A live process is held only for the second:
 *
 *     capture_prepare                      symbols and layouts; the process may be running
 *     capture_crash or capture_snapshot    unwinds and walks; the process is stopped
 *     capture_finish                       names the frames; the process may be running again
 *
 * It records facts, and leaves verdicts to diagnose/.
 */
#pragma once

#include "report/report.h"
#include "target/target.h"

struct capture_options {
    bool no_locals;
    bool full; /* the frames of libc and of runtimes get their files and lines too */
};

/* How a process is ending. */
struct death {
    const struct target_signal *signals; /* the faults and the fatal signal, oldest first */
    size_t signal_count;
    int signal;     /* the one that kills it; 0 if it exits */
    bool unwinding; /* it does neither yet, but a thread has begun to */
};

/* The target and the report must outlive the capture. */
struct capture *capture_prepare(struct target *target, struct report *report,
                                const struct capture_options *options);

/*
 * Takes every stack, and finds the fault that began the crash. Returns false when there was none:
 * the process exits, and no thread is inside the handler of a fault. To report a fault at the
 * moment of its delivery, pass it as the fatal signal.
 */
bool capture_crash(struct capture *capture, const struct death *death);

/* Takes every stack, with what each thread waits for and holds. */
void capture_snapshot(struct capture *capture);

/* Completes the report. For a crash, call it before the process is let go. */
void capture_finish(struct capture *capture);

void capture_free(struct capture *capture);
DEFINE_CLEANUP(struct capture *, capture_free)
#define AUTO_CAPTURE AUTO(capture_free_at)
