/* A thread beside later looks at it. All of these must have been named and classified. */
#pragma once

#include "report/thread.h"

typedef VECTOR(const struct thread *) look_list;

/* Sets `samples`, but for the CPU's share, of a thread that was running at the first look. */
void samples_compare(struct thread *thread, const look_list *looks);

/* Whether the two are at the same lines of the same calls, with the same arguments. */
bool samples_show_same_place(const struct thread *first, const struct thread *later);
