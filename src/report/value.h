/*
 * The smallest parts of a report. A report never guesses, so every type has a way to be unknown:
 * a string is NULL, a count or an id is 0, an enum is its first value, and a number for which 0 is
 * a real answer is a struct number.
 */
#pragma once

#include "base/cstring.h"
#include "base/vector.h"

struct number {
    bool known;
    uint64_t value;
};

#define KNOWN(number_) ((struct number){.known = true, .value = (number_)})

/* How a fact came to be known. A verdict is certain only if all that it rests on was read. */
enum basis {
    BASIS_UNKNOWN,
    BASIS_READ,     /* the process, the kernel or the log records it */
    BASIS_INFERRED, /* it is the best reading of other facts */
};
extern const char *const basis_names[BASIS_INFERRED + 1];

/* Named strings, in the order in which they were added; an object in JSON. */
struct pair {
    const char *name, *value;
};
typedef VECTOR(struct pair) pair_list;

/* Copies both strings. A second value for a name takes the place of the first. */
void pairs_set(struct arena *arena, pair_list *pairs, struct slice name, struct slice value);
const char *pairs_get(const pair_list *pairs, const char *name);
