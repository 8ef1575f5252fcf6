/* Some runtimes say who holds a lock only when asked about that lock, by way of its waiters. */
#pragma once

#include "base/map.h"
#include "report/report.h"

/* Adds each awaited lock that a thread can hold to its owner's `holds`, once. */
void holders_list_awaited(struct report *report);

struct loan {
    int64_t holder;
    struct lock lock;
};

/*
 * The holders of each awaited lock that has places, such as a pool. They are found while one of its
 * waiters is described, and may not be in the report until every task is. Zeroed, it is empty.
 */
struct loans {
    struct map taken; /* by a lock's id, how many */
    VECTOR(struct loan) list;
};

/* True the first time that it is asked about a lock, whose holders are then to be added. */
bool loans_begin(struct loans *loans, const struct lock *lock);
void loans_add(struct loans *loans, const struct lock *lock, int64_t holder, enum basis basis);
size_t loans_taken(const struct loans *loans, const struct lock *lock);

/* Adds each place to its holder's `holds`. */
void loans_list(const struct loans *loans, struct report *report);
void loans_free(struct loans *loans);
