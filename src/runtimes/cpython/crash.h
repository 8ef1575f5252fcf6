/* What CPython can say of a crash at its boundary with native code. */
#pragma once

#include "runtimes/cpython/threads.h"
#include "runtimes/crash.h"

enum clearance cpython_clearance(struct cpython *python, const struct cpython_threads *threads,
                                 const struct target_thread *thread);

/*
 * Records a freed object among the innermost variables or the extension's own, an exception that is
 * pending, and the extensions' functions in use.
 */
void cpython_examine_crash(struct cpython *python, const struct cpython_threads *threads,
                           const struct crash *crash);
