/* The test that a thread is running for a test runner. test.c describes each field. */
#pragma once

#include "report/value.h"

struct test {
    const char *runner; /* "pytest" */
    const char *id;     /* as the runner prints it */
    const char *parameters;
    const char *suite, *name; /* the two halves by which a command line selects it */
};

extern const struct record test_record;
