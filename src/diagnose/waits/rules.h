/* Hangs that follow from what a thread waits for, and the root causes behind them. */
#pragma once

#include "diagnose/root_cause.h"

verdict_rule starvation_verdict; /* pools.c */
verdict_rule shutdown_verdict;   /* shutdown.c */
verdict_rule safepoint_verdict;  /* safepoint.c */

root_cause_rule starvation_root_cause;                                  /* pools.c */
root_cause_rule shutdown_root_cause;                                    /* shutdown.c */
root_cause_rule safepoint_root_cause;                                   /* safepoint.c */
root_cause_rule reentry_root_cause, turn_root_cause, loader_root_cause; /* cycles.c */

advice_rule pool_advice; /* pools.c */

/* Turns to a thread, and to the user's call of its wait and not to the wait's insides. */
void focus_on_waiter(struct judgement *judgement, const struct thread *thread);

/* "pthread mutex m", or failing a lock "read". */
const char *say_awaited(const struct judgement *judgement, const struct thread *thread);

/* `thread "main"`, with ", in serve at app.py:7," if it runs the user's code. */
const char *say_thread_and_place(const struct judgement *judgement, const struct thread *thread);
