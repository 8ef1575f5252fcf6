/*
 * Finds the jobs among saved reports, which come from any hosts and in any order. The ranks of one
 * run are judged together afresh, and the reports that a lead covers count as part of its incident.
 */
#pragma once

#include "base/map.h"
#include "job/roster.h"

#include <pthread.h>

struct held_report {
    struct roster_entry entry;
    struct slice packed;
    const char *path, *job_id, *fingerprint;
    int64_t start_ms;   /* of its process */
    bool leads;         /* the job that it was saved in */
    bool has_own_story; /* whatever its lead says */
    bool taken;
};

struct runs {
    pthread_mutex_t mutex;
    VECTOR(struct held_report) held;
    struct arena arena;
};

#define RUNS_EMPTY ((struct runs){.mutex = PTHREAD_MUTEX_INITIALIZER})

/*
 * Keeps a copy of a diagnosed report if it is a rank's or a job's, and says so. `host` tells its
 * process from another with that pid, even if the report is redacted; it is never shown.
 * Thread-safe.
 */
bool runs_hold(struct runs *runs, const struct report *report, const char *host, const char *path);

/* Gets each incident's report, to diagnose afresh and to free, and the files that it stands for. */
typedef void incident_taker(void *context, struct report *report, const string_list *paths);
void runs_release(struct runs *runs, incident_taker *take, void *context);

void runs_free(struct runs *runs);
