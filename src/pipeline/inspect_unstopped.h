/*
 * The threads of a snapshot that were read without being stopped. The report says which and why.
 * One that ran meanwhile was read at several moments, which could make a contended lock look like a
 * deadlock, so its wait is not believed.
 */
#pragma once

#include "report/report.h"
#include "supervise/ptrace/stop.h"

struct unstopped_thread {
    pid_t id;
    struct proc_status before;
    bool spared, moved;
};
typedef VECTOR(struct unstopped_thread) unstopped_threads; /* on the heap */

/* Call these just before and just after the threads are read. */
void unstopped_begin(unstopped_threads *unstopped, const held_threads *threads);
void unstopped_end(unstopped_threads *unstopped);

/* Call it once the report is complete. */
void unstopped_record(const unstopped_threads *unstopped, struct report *report);
