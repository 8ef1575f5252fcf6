/*
 * The pointer through which a fault happened, in the source's own terms, and the way by which it
 * got there. pointer.c describes each field for the JSON Schema.
 */
#pragma once

#include "report/value.h"

/* How a function came by a pointer. */
enum provenance {
    PROVENANCE_UNKNOWN,
    PROVENANCE_ARGUMENT, /* its caller passed it */
    PROVENANCE_RESULT,   /* a call returned it */
    PROVENANCE_MEMORY,   /* it was loaded from a member, an element or a global variable */
    PROVENANCE_CONSTANT, /* the code has it as a literal */
};

/* One function that had the pointer. */
struct pointer_step {
    const char *function, *file;
    int64_t line; /* where it got the pointer; for an argument, where it used it or passed it on */
    enum provenance provenance;
    const char *source; /* the function that returned it, or the place that it was loaded from */
};

struct bad_pointer {
    const char *name;     /* "tariff", "this->catalogue_" */
    const char *function; /* in which it has that name */
    const char *field;    /* what was being reached through it */
    struct number value;
    bool readable;                     /* the pointer itself leads to memory */
    VECTOR(struct pointer_step) trail; /* from the fault outwards */
    enum basis basis;
};

extern const struct record bad_pointer_record;
