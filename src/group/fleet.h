/*
 * Many reports, boiled down as they arrive to what grouping needs: a variant for each fingerprint,
 * with its best example, and a few words for each report. Nothing in the result depends on the
 * order in which they came.
 */
#pragma once

#include "base/map.h"
#include "group/survey.h"

#include <pthread.h>

/* Strings here are interned in the fleet, so equal ones are the same pointer. */

struct variant {
    const char *fingerprint, *title, *family;
    enum cause cause;
    size_t count;
    string_list signature; /* of the example */
    struct slice example;  /* packed, on the heap */
    int64_t merit;         /* of the example */
    size_t problem;        /* its index in the survey, once sorted */
};

/* Something that ties two problems together when reports of both have it. */
struct tie {
    uint64_t key;
    const char *reason;
    bool across_kinds; /* it counts only between a crash and a hang */
};

struct occurrence {
    struct variant *variant;
    const char *path;
    int64_t time_ms; /* 0 if not known */
    bool snapshot;
    pair_list traits; /* runtime versions, library builds, host, CPU, system */
    VECTOR(struct tie) ties;
};

struct fleet {
    pthread_mutex_t mutex;
    struct map strings, variants;          /* the latter by fingerprint */
    VECTOR(struct occurrence) occurrences; /* on the heap */
    struct arena arena;
};

#define FLEET_EMPTY ((struct fleet){.mutex = PTHREAD_MUTEX_INITIALIZER})
#define AUTO_FLEET AUTO(fleet_free)

/* Takes what it needs of a diagnosed, fingerprinted report, and cuts it down. Thread-safe. */
void fleet_add(struct fleet *fleet, struct report *report, const char *path);

/*
 * Sorts the fleet into problems, and marks them against the baseline, which may be NULL. The result
 * borrows from both.
 */
struct survey fleet_survey(struct fleet *fleet, const struct survey *baseline);

void fleet_free(struct fleet *fleet);

/* Steps of fleet_survey() with files of their own. The occurrences are sorted by problem. */
void survey_find_shared_traits(struct survey *survey, const struct fleet *fleet);
void survey_find_relations(struct survey *survey, const struct fleet *fleet);
void survey_find_times(struct survey *survey, const struct fleet *fleet);

/* What fleet_add() records for the first two. */
pair_list traits_of_report(struct report *report);
void ties_of_report(struct report *report, const char *path, struct occurrence *occurrence);
