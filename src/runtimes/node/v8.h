/* What is known of the V8 in one process. */
#pragma once

#include "runtimes/node/layout.h"
#include "runtimes/runtime.h"

/* Valid for one stop: a collection moves objects and code. */
struct v8_snapshot {
    struct arena arena;
    struct map functions; /* by SharedFunctionInfo; see function.h */
    struct map scripts;
    struct map code; /* by an address in it; see code.h */
};

struct v8 {
    struct workspace *workspace;
    struct target *target;
    const struct target_module *module;
    struct v8_layout layout;
    struct v8_snapshot now;
};
