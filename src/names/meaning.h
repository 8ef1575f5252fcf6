/* What the dialects say of one frame, by its module, its name and its source file. */
#pragma once

#include "names/dialect.h"

struct meaning {
    enum role role; /* ROLE_UNKNOWN if no dialect claims the frame */
    enum part part;
    const char *package;
    const char *reason; /* for the role, in the debug trace */
};

/* How a program has the system's libraries. Only a static one has their code in its own module. */
enum linkage { LINKAGE_MAYBE_STATIC, LINKAGE_DYNAMIC };

struct meaning frame_meaning(const struct frame *frame, enum linkage linkage);
