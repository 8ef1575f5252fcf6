/* Problems as JSON Lines, which is also what --baseline reads. */
#pragma once

#include "base/buffer.h"
#include "group/survey.h"

/* Adds one line. The example, which may be NULL, goes in as a report. */
void problem_write_json(struct buffer *out, const struct problem *problem,
                        const struct report *example);

/* Adds the problems of an earlier run, without their examples. */
bool survey_read_json(struct survey *survey, struct slice text, struct error *error);
