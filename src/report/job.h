/*
 * A job is several processes that are judged together: a process tree, or the ranks of an MPI or
 * torch.distributed run. Each keeps a report of its own. The one that matters, the lead, also
 * holds what its verdict needs of the others, so it tells the whole story wherever it is read.
 * job/assemble.h fills this in, and job.c describes each field for the JSON Schema.
 */
#pragma once

#include "report/frame.h"

enum member_state {
    MEMBER_UNKNOWN,
    MEMBER_CRASHED,
    MEMBER_STUCK, /* for a reason of its own */
    MEMBER_COMMUNICATING,
    MEMBER_WORKING,
    MEMBER_WAITING,
    MEMBER_IDLE,
};

/* One process of a job, or several that are at the same place. */
struct job_member {
    enum member_state state;
    int64_t count;
    const char *pids, *ranks;     /* "0-4,6,7"; the latter only of ranks */
    int64_t last_pid, parent_pid; /* the highest, and the first one's parent */
    bool is_parent;               /* of the lead */
    const char *command;
    const char *function, *place; /* the user's innermost */
    const char *call;             /* what it waits in: "all_reduce", "wait4" */
    string_list thread_homes;     /* of the lead's parent: see thread_home() */
};

/* Processes of one parent that have come the same way through the user's own code. */
struct job_stack {
    enum member_state state;
    int64_t count;
    const char *pids, *ranks;
    const char *command; /* not of ranks */
    const char *call;
    int64_t parent; /* the position, from 1, of the stack of the process that started them */
    bool leads;     /* the lead is among them */
    frame_list frames;
};

/* As the launcher's environment variables give it. */
struct rank {
    struct number number;
    int64_t size, local_size; /* how many there are in all, and on this host */
    const char *run;          /* a hash that is the same for all ranks of one run */
};

/* A child that a signal has killed. */
struct child_death {
    int64_t pid;
    const char *name, *signal;
    struct number ago_ms;
};

struct job_summary {
    const char *id;   /* the same in all reports that were judged together */
    int64_t lead_pid; /* in the others' reports */
    bool peers_stuck; /* every process that could end one of its waits is stuck too */

    /* Only in the lead's report. */
    int64_t root_pid; /* of the process that started the others, if that was examined */
    const char *root_command;
    int64_t hosts;
    const char *missing_ranks;
    int64_t missing_count;
    int64_t lost_count; /* those of them that should have been on one of these hosts */
    VECTOR(struct job_member) members; /* the lead's first */
    VECTOR(struct job_stack) stacks;   /* parents first; of a large job, only some */
};

/* How many processes it has, or how many of those are ranks. */
int64_t job_count_processes(const struct job_summary *job);
int64_t job_count_ranks(const struct job_summary *job);

extern const struct record job_summary_record, rank_record, child_death_record;
