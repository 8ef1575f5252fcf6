/*
 * A test runner as data: where it keeps the test that is running, and how to run that test again.
 * A dialect lists its runners. Their texts are templates, in which braces stand for a value:
 *
 *     {item._nodeid}           a path, from a variable of one of the runner's frames
 *     {item._nodeid ::(.*)}    the part of that which an extended regular expression's group takes
 *
 * What a path's steps are is up to the language's runtime: see `probe` in runtimes/runtime.h. Of
 * several templates for one text, the first whose values are all there is used.
 */
#pragma once

#include "base/buffer.h"
#include "report/report.h"

/* One way in which a runner is started. */
struct test_launcher {
    /* Some frame of the process is in one of these. With neither, it always applies. */
    const char *const *files, *const *functions;
    /*
     * Its words, with the test's {suite} and {name}, and {program} for the interpreter. The word
     * "{command}" is the process's whole command line.
     */
    const char *const *command;
};

#define LAUNCHERS(...) ((const struct test_launcher[]){__VA_ARGS__, {0}})

struct test_runner {
    const char *title;
    enum language language;
    const char *const *files, *const *functions; /* of the frames that run a test */
    const char *const *id, *const *parameters, *const *suite, *const *name;
    const struct test_launcher *launchers; /* the first that applies is used */
};

#define RUNNERS(...) ((const struct test_runner[]){__VA_ARGS__, {0}})

bool runner_has_frame(const struct test_runner *runner, const struct frame *frame);

/* Adds the value of a path to `out`, or returns false. */
typedef bool template_lookup(void *context, struct slice path, struct buffer *out);
/* Returns NULL if a value is missing. */
const char *template_fill(struct arena *arena, const char *template, template_lookup *lookup,
                          void *context);

/* The test that a diagnosed report is about, or NULL. */
const struct test *report_test(const struct report *report);
/* Its id with its parameters. */
const char *label_test(struct arena *arena, const struct test *test);

/* The command that runs only that test; empty if none is known. */
string_list report_test_command(struct arena *arena, const struct report *report);

/* Whether another process started this one to serve it, so that its command is of no use alone. */
bool process_is_worker(const struct process *process);
