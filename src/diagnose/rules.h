/* The general rules. diagnose.c lists them in the order in which they apply. */
#pragma once

#include "diagnose/rule.h"

verdict_rule deadlock_verdict;                                         /* deadlock.c */
verdict_rule unknown_reader_verdict;                                   /* rwlock.c */
verdict_rule stuck_handler_verdict, stopped_verdict, snapshot_verdict; /* hangs/snapshot.c */
verdict_rule ranks_verdict;                                            /* hangs/ranks.c */
verdict_rule busy_verdict;                                             /* hangs/busy_loop.c */
verdict_rule polled_lock_verdict;                                      /* hangs/polled_lock.c */
verdict_rule blocked_verdict, unanswered_verdict;                      /* hangs/blocked.c */
verdict_rule memory_limit_verdict, out_of_memory_verdict;              /* out_of_memory.c */
verdict_rule node_heap_verdict, event_loop_verdict;                    /* node.c */
verdict_rule heap_verdict;                                             /* heap.c */
verdict_rule exception_verdict, assertion_verdict, abort_verdict;      /* abort.c */
verdict_rule stack_overflow_verdict, smashed_stack_verdict;            /* stack.c */
verdict_rule mapped_file_verdict;                                      /* mapped_file.c */
verdict_rule bad_pointer_verdict;                                      /* bad_pointer.c */
verdict_rule killed_verdict, instruction_verdict, arithmetic_verdict,
    unknown_verdict;                     /* signal.c */
verdict_rule collective_timeout_verdict; /* rank_outcomes.c */
advice_rule first_failure_advice;        /* rank_outcomes.c */
verdict_rule defect_verdict;             /* defect.c */
verdict_rule panic_verdict;              /* panic.c */
verdict_rule fatal_error_verdict;        /* fatal_error.c */
verdict_rule gpu_verdict;                /* gpu.c */

/* The last step: lowers a confidence that the facts under the headline do not bear out. */
void confidence_settle(struct judgement *judgement); /* confidence.c */

/* For a deadlock that began with heap corruption. */
advice_rule heap_explain_damage; /* heap.c */

advice_rule deadlock_advice;                                           /* deadlock.c */
advice_rule ranks_advice;                                              /* hangs/ranks.c */
advice_rule pipe_cycle_advice, job_advice;                             /* hangs/processes.c */
advice_rule bystander_advice;                                          /* boundary/bystanders.c */
advice_rule debugger_advice;                                           /* boundary/handler.c */
advice_rule contention_advice;                                         /* contention.c */
advice_rule input_advice, culprit_advice, library_advice, test_advice; /* own_code.c */
advice_rule context_advice, limits_advice, dumps_advice, next_time_advice; /* advice.c */

/* What the fault's address looks like; in bad_pointer.c. */
bool is_misaligned_access(const struct judgement *judgement);
bool is_among_libraries(const struct judgement *judgement);
bool is_in_released_block(const struct judgement *judgement);

/* Whether another input might have gone well, as opposed to another machine or moment. */
bool input_may_matter(const struct report *report); /* own_code.c */

/* The bad pointer's name and origin, and whether that says where to look. */
advice_rule pointer_explain;                          /* pointer.c */
bool pointer_has_origin(const struct report *report); /* pointer.c */
