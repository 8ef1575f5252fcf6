/*
 * Brings the reports of a job's processes together. A worker of its own examines each process, so
 * that they are watched at the same time and one failure costs one report. Each adds its report to
 * a file in memory, and a last worker takes them all out.
 */
#pragma once

#include "job/assemble.h"
#include "pipeline/publish.h"

/* How many processes are examined at once. Their workers mostly sleep. */
enum { GATHERING_WORKERS = 32 };

/* Call it before forking the workers. Returns a descriptor, or -1. */
int gathering_open(void);

/* Fails without a gathering, or under a limit on files' sizes. */
bool gathering_store(int gathering, const struct report *report);
/* The same, but a report that cannot be stored is published alone. */
bool gathering_add(int gathering, struct publisher *publisher, struct report *report);

/* For a gathering that holds one report, the latest. The second returns NULL if there is none. */
bool gathering_replace(int gathering, const struct report *report);
struct report *gathering_peek(int gathering);

/* Empties the gathering. The reports are judged together, and the lead is the first. */
report_list gathering_take(int gathering);
void report_list_free(report_list *reports);

/* Publishes each report, and returns whether all went out. */
bool gathering_publish(struct publisher *publisher, const report_list *reports);
