/*
 * The LOCKS and THREADS sections of a javacore. New versions say under each thread what it holds
 * and wants. Old ones say so only in the list of monitors, which comes before the threads.
 */
#pragma once

#include "report/report.h"

/* What the LOCKS section says of one thread, which it knows by its handle. */
struct monitor_use {
    uint64_t thread;
    const char *thread_name;
    struct lock lock;
    bool is_held;
};

/* Start with a zeroed one. */
struct javacore_threads {
    struct thread *thread; /* whose lines these are */
    struct thread java;    /* its Java frames, which are printed before the native ones */
    const char *released;  /* the monitor that it gave up in Object.wait() */
    bool in_current, has_current;
    struct lock monitor; /* that the LOCKS section is describing */
    bool is_flat; /* Object.wait() inflates a monitor, so all who wait on a flat one want it */
    const char *deadlocked; /* the words for the last thread that a deadlock named */
    VECTOR(struct monitor_use) uses;
    VECTOR(struct monitor_use) by_ident; /* 1.4.2 numbers the owners, and explains that later */
};

void javacore_threads_read(struct javacore_threads *threads, struct report *report,
                           struct slice tag, struct slice text);

/* Returns the thread that the javacore calls the current one, or NULL. */
struct thread *javacore_threads_finish(struct javacore_threads *threads, struct report *report);
