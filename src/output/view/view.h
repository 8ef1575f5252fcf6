/*
 * What people are shown of a report, and in which words, apart from any layout. Text, Markdown
 * and HTML each lay out the same view. The answer comes first and fits one screen, unless the
 * view is full. Its strings are raw: each format escapes them in its own way.
 */
#pragma once

#include "output/view/stack_rows.h"
#include "output/view/thread_sets.h"

struct stack_view {
    const char *title;
    string_list remarks; /* what it holds and waits for */
    stack_rows rows;
    pair_list differences; /* for merged threads: a thread, and the arguments that are its own */
    const register_list *registers; /* in a view that is full or unfolds */
};

/* One link of a deadlock, in the parts of its sentence. */
struct wait_view {
    const char *waiter, *lock, *holder;
    bool holder_is_gone;
    const char *relation; /* of the lock to its holder: "held by" */
};

struct view {
    bool unfolds;           /* the reader can open what is folded, so nothing is left out */
    const char *badge;      /* "CRASH" */
    const char *subject;    /* the command, its pid, the thread, the signal */
    const char *verdict;    /* the title and its place */
    const char *confidence; /* NULL where nothing is claimed */
    string_list reasons;    /* the summary, then the evidence */
    string_list cycle;      /* a sentence for each thread of a deadlock */
    VECTOR(struct wait_view) waits;
    pair_list processes; /* of a job: who, and where they are */
    string_list next_steps;
    pair_list working_on; /* the open files that are likely inputs */
    VECTOR(struct stack_view) stacks;
    pair_list facts; /* a name may repeat */

    struct arena arena;
};

#define AUTO_VIEW AUTO(view_free)

struct view view_build(const struct report *report, bool full);
/* For a page: its stacks are folded unless it is full, and all else is there in any case. */
struct view view_build_unfolding(const struct report *report, bool full);
void view_free(struct view *view);

/* A stack's title and remarks, without its rows. */
struct stack_view view_describe_set(struct arena *arena, const struct report *report,
                                    const struct thread_set *set, bool full);
/* "ranks 0-4,6,7" and "stuck in read". The latter may be "". */
const char *view_describe_who(struct arena *arena, const struct job_member *member);
const char *view_describe_doing(struct arena *arena, const struct job_member *member);

/* The parts of view_build() that have files of their own. */
void view_add_files(struct view *view, const struct report *report, bool full);
void view_add_job(struct view *view, const struct report *report, bool full);
void view_add_stacks(struct view *view, const struct report *report, bool full);
void view_add_facts(struct view *view, const struct report *report, bool full);
PRINTF_LIKE(3) void view_add_fact(struct view *view, const char *name, const char *format, ...);
