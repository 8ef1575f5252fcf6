/*
 * Many reports, boiled down as they arrive to what grouping needs: a variant for each fingerprint,
 * with its best example, and a few words for each report. Nothing in the result depends on the
 * order in which they came.
 */
#pragma once

#include "base/map.h"
#include "group/similarity.h"
#include "group/survey.h"
#include "group/version1/baseline.h"

#include <pthread.h>

/* Strings here are interned in the fleet, so equal ones are the same pointer. */

struct variant {
    const char *fingerprint, *title, *family;
    const char *condition; /* that was asserted, or NULL */
    enum cause cause;
    enum root_cause root_cause;
    bool has_finding; /* in any of its reports */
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
    bool across_kinds; /* it counts only between a crash and a snapshot */
};

struct occurrence {
    struct variant *variant;
    struct report_place place;
    string_list paths; /* of the report, and of the others of its job */
    bool snapshot;
    pair_list traits; /* runtime versions, library builds, host, CPU, system */
    VECTOR(struct tie) ties;
    problem_list recalled; /* those of a baseline of version 1 that it belongs to */
};

struct fleet {
    pthread_mutex_t mutex;
    struct map strings, variants;          /* the latter by fingerprint */
    VECTOR(struct occurrence) occurrences; /* on the heap */
    const struct survey *baseline;         /* or NULL */
    struct v1_baseline v1_baseline;
    struct arena arena;
};

#define FLEET_EMPTY ((struct fleet){.mutex = PTHREAD_MUTEX_INITIALIZER})
#define AUTO_FLEET AUTO(fleet_free)

/* Gives it an earlier run to compare with, before any report is added. */
void fleet_set_baseline(struct fleet *fleet, const struct survey *baseline);

/* Takes what it needs of a diagnosed, fingerprinted report, and cuts it down. Thread-safe. */
void fleet_add(struct fleet *fleet, struct report *report, const string_list *paths);

/* Sorts the fleet into problems. The result borrows from it, and from its baseline. */
struct survey fleet_survey(struct fleet *fleet);

void fleet_free(struct fleet *fleet);

/* Steps of fleet_survey() with files of their own. The occurrences are sorted by problem. */
void survey_find_shared_traits(struct survey *survey, const struct fleet *fleet);
void survey_find_relations(struct survey *survey, const struct fleet *fleet);
void survey_compare(struct survey *survey, const struct fleet *fleet, struct stack_index *index,
                    const struct survey *baseline);
void survey_find_times(struct survey *survey, const struct fleet *fleet);

/* What fleet_add() records for the first two. */
pair_list traits_of_report(struct report *report);
void ties_of_report(struct report *report, const char *path, struct occurrence *occurrence);
