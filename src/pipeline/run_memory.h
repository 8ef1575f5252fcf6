/*
 * `inquest run` and the memory limit of its command's control group.
 *
 * Once the OOM killer strikes it is too late for stacks: there is no memory in which to read them,
 * and with memory.oom.group there is no inquest either. So the supervisor looks at the group, the
 * more often the less room it has, and calls for a snapshot of the process that grows when a line
 * near the limit is crossed. That is a forecast. If the kill comes, its report is made from the
 * snapshot; if not, the forecast lapses and leaves nothing behind.
 *
 * This half runs in the supervisor, and decides when. run_memory_reports.h makes the reports.
 */
#pragma once

#include "capture/surroundings/gauge.h"
#include "capture/surroundings/history.h"
#include "pipeline/warning.h"
#include "supervise/run/supervisor.h"

struct memory_watch {
    const struct settings *settings;
    struct gauge gauge;
    struct history history;
    struct reading last;
    uint64_t oom_kills;     /* in the group, and over */
    int64_t aftermath_over; /* of a later one; or 0 */
    int64_t started_at, aim_due;

    /* The room at which the next snapshot is taken. Each moves it nearer to the limit. */
    uint64_t line;
    int64_t rest_ms, rest_over; /* before the line may go back */

    struct {
        struct growth growth;
        uint64_t used;      /* the group's use when it was made, or last confirmed */
        uint64_t oom_kills; /* in the group by then */
        int64_t term_ms;
        int64_t lapses_at; /* 0 if none stands */
        bool renewed;      /* another stood when it was made */
        bool came_true;
    } forecast;
    struct {
        uint64_t used;
        int64_t epoch_ms;
    } fullest; /* since then. In the group, even the supervisor learns of a kill seconds late. */

    struct warning *warning;
    int snapshot; /* a gathering, with the last one */
};

/* Call it before forking. It lasts as long as the process. */
struct memory_watch memory_watch_open(const struct publisher *publisher);

/* See `look_at_memory` in struct supervision. */
struct growth_order memory_watch_look(struct memory_watch *watch, pid_t pid,
                                      const struct map *processes, int64_t held_ms);

/* For an OOM kill in the tree: returns what led up to it. The warning stays until its report is
 * out. */
struct growth memory_watch_note_kill(struct memory_watch *watch, const struct memory *memory);

/* Ends the forecast, and takes its warning back. */
void memory_watch_lapse(struct memory_watch *watch);
