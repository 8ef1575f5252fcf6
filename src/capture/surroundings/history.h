/*
 * How a control group's memory came to be used. Each time that its use has moved by a step, a mark
 * records the size of every process. So it costs nothing while the use is steady, and it reaches
 * back equally far for a leak of a second and for one of a week.
 */
#pragma once

#include "base/map.h"
#include "report/surroundings.h"

/* A zeroed struct is an empty history. */
struct history {
    VECTOR(struct mark) marks; /* oldest first */
};

/* A moment: the time, the group's use and limit, and a map whose keys are the pids that matter. */
struct moment {
    int64_t at;
    uint64_t used, limit;
    const struct map *processes;
};

/* Notes the time, and returns whether the use has moved far enough for a mark. */
bool history_wants_mark(struct history *history, const struct moment *now);
void history_mark(struct history *history, const struct moment *now);
/* Takes the last mark back. */
void history_unmark(struct history *history);
void history_free(struct history *history);

/* The last rise, and the process that it is due to. It has no duration if there was none. */
struct growth history_last_growth(const struct history *history, uint64_t limit);
