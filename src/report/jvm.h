/* Facts that only a JVM's own log has. */
#pragma once

#include "report/value.h"

struct jvm {
    const char *compile_task; /* the method that the failing compiler thread worked on */
};

extern const struct record jvm_record;
