/*
 * The result of sorting many reports: the distinct problems. The new ones come first, and the
 * snapshots with no finding last; otherwise the most frequent leads.
 */
#pragma once

#include "base/error.h"
#include "report/report.h"

enum problem_status { STATUS_NONE, STATUS_NEW, STATUS_STILL_THERE, STATUS_GONE, STATUS_NO_FINDING };

/* What a problem's reports have in common, and the others do not. */
struct shared_trait {
    const char *name; /* "hotspot", "libfoo.so", "host", "CPU" */
    string_list values;
    const char *since; /* the oldest value, where they are versions and the rest are older */
};

struct relation {
    const char *fingerprint, *title, *reason;
};

struct period {
    const char *start;
    int64_t count;
    size_t index; /* among the survey's periods, and past them for a stray time; not saved */
};

/* Where to find one of a problem's reports. */
struct report_place {
    const char *path, *host;
    int64_t line, pid, time_ms; /* 0 if not known */
};

/* Those of a problem's reports that have one fingerprint. */
struct problem_variant {
    const char *fingerprint, *title;
    size_t count;
    string_list signature;
};

typedef VECTOR(const struct problem *) problem_list;

struct problem {
    const char *fingerprint, *title, *cause, *root_cause;
    int64_t fingerprint_version;
    struct number count;
    bool no_finding;
    enum problem_status status;
    int64_t baseline_count;
    problem_list ancestors; /* the baseline's problems that live on in it; not saved */
    const char *first_seen, *last_seen;
    VECTOR(struct period) over_time; /* those with any reports */
    VECTOR(struct shared_trait) shared;
    VECTOR(struct relation) related;
    string_list fingerprints, sources;
    VECTOR(struct problem_variant) variants; /* not saved */
    VECTOR(struct report_place) places;      /* by path; not saved */
    const char *family; /* with the signature, what a later run compares its problems to */
    string_list signature;
    const char *condition; /* that was asserted, or NULL */
    struct slice example;  /* packed; empty for a problem that is gone */
};

struct survey {
    VECTOR(struct problem) problems; /* on the heap */
    size_t reports, files, unreadable;
    int64_t start_ms, period_ms; /* the periods that span the reports' times, but for strays */
    size_t period_count;
    bool has_baseline;
    struct arena arena;
};

void survey_free(struct survey *survey);
#define AUTO_SURVEY AUTO(survey_free)

size_t survey_count(const struct survey *survey, enum problem_status status);

/* The most telling of its reports, cut down to the threads that failed; or NULL. Free it. */
struct report *problem_example(const struct problem *problem);

/* "only with hotspot 21.0.2", "only since openj9 0.46" */
const char *shared_trait_phrase(struct arena *arena, const struct shared_trait *trait);
const char *problem_status_name(enum problem_status status);

extern const struct record problem_record;
