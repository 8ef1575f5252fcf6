/*
 * A few words on each process of a job: enough to choose the one that matters, and to tell its
 * report of the rest. It does not keep the reports, so 10,000 ranks take little room.
 */
#pragma once

#include "report/report.h"

/* How much a process's own report says, least first. */
enum urgency {
    URGENCY_NONE,
    URGENCY_FOLLOWS, /* it hangs or has timed out, but waits for a child or for input */
    URGENCY_WAITS,
    URGENCY_ODD_RANK,
    URGENCY_STUCK,
    URGENCY_DEADLOCK,
    URGENCY_CRASH,
};

struct roster_entry {
    struct job_member member; /* of this process alone */
    frame_list outline;       /* see job/stacks.h */
    const char *host;
    int64_t time_ms;
    struct rank rank;
    int likeness_to_rank; /* a rank's wrappers and children have its variables too */
    enum urgency urgency;
    uint64_t group; /* the same for those that share a line */
};

struct roster {
    VECTOR(struct roster_entry) entries;
    struct arena arena;
};

/* The report must have been diagnosed. Copies all that it keeps into the arena. */
struct roster_entry roster_entry_of(struct arena *arena, const struct report *report);

/* Settles who is a rank, and returns the index of the lead. There must be an entry. */
size_t roster_choose_lead(struct roster *roster);

/* Fills the `job` of the lead's report, which must then be diagnosed again. */
void roster_tell_lead(const struct roster *roster, size_t lead, struct report *report);

void roster_free(struct roster *roster);
