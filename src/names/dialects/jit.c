/* Generated code that no language's runtime explains, and the two interfaces that name it. */
#include "names/dialect.h"
#include "names/language.h"

DEFINE_LANGUAGE(JIT) = {.title = "JIT", .sentry_platform = "other", .colour = "grey"};

DEFINE_DIALECT(gdb_jit) = {.title = "the GDB JIT interface"};
DEFINE_DIALECT(perf_map) = {.title = "a perf map"};
