/*
 * A question that a test runner's description (names/test_runner.h) asks of a runtime: what text
 * does a path such as `item._nodeid` lead to? Each runtime's probe.c says what its steps are.
 */
#pragma once

#include "base/buffer.h"
#include "names/test_runner.h"

struct probe {
    const struct stack *stack;
    const struct test_runner *runner; /* the innermost of its frames that has the root is used */
    struct slice root;
    struct slice steps; /* with dots between them */
};

/* Takes the next step off the path. The name lives in the arena. NULL at the end. */
static inline const char *probe_take_step(struct probe *probe, struct arena *arena)
{
    struct slice step;
    return slice_take_field(&probe->steps, '.', &step) ? arena_slice(arena, step) : NULL;
}
