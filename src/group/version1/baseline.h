/* Knows reports again in a baseline whose fingerprints are of version 1. */
#pragma once

#include "base/map.h"
#include "group/survey.h"

struct v1_baseline {
    struct map problems;    /* by each of their fingerprints, as a number */
    problem_list stackless; /* on the heap */
};

/* Borrows the survey's problems of version 1, if it has any. */
struct v1_baseline v1_baseline_index(const struct survey *survey);

/* The problems to which a diagnosed report belongs, in its arena. Thread-safe. */
problem_list v1_baseline_find(const struct v1_baseline *baseline, struct report *report,
                              const char *path);

void v1_baseline_free(struct v1_baseline *baseline);
