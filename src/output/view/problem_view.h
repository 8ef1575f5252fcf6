/* What people are shown of a survey and its problems, apart from any layout. */
#pragma once

#include "base/text.h"
#include "group/survey.h"
#include "output/view/view.h"

/* "209 problems in 1,251 reports from 40 files: 2 new, 207 still there, 1 gone" */
const char *survey_headline(struct arena *arena, const struct survey *survey);

/* "2024-05-01 12:00:07 UTC", and NULL for 0. */
const char *moment_label(struct arena *arena, int64_t time_ms);
/* "2024-05-01 12:00" for an RFC 3339 time, and "" for NULL. */
const char *survey_time_label(struct arena *arena, const char *time);
/* When a period begins, to the day or to the minute as its length deserves. */
const char *survey_period_label(struct arena *arena, const struct survey *survey, size_t index);
/* The length of a period: "hour", "7 days". */
struct phrase survey_period_name(const struct survey *survey);
/* "still there" */
const char *problem_status_label(enum problem_status status);

/* Whether a problem gets more than its one line: the first twenty do, and new ones. */
bool problem_is_detailed(const struct survey *survey, const struct problem *problem, bool full);

/*
 * A problem as a view: its status is the badge, its count and times are the subject, and it has the
 * top of its example's stacks. The example may be NULL.
 */
struct view problem_view_build(const struct problem *problem, const struct report *example,
                               bool full);
