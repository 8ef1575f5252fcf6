#include "runtimes/runtime.h"

extern const struct runtime cpython_runtime;
extern const struct runtime ruby_runtime;
extern const struct runtime hotspot_runtime;
extern const struct runtime openj9_runtime;
extern const struct runtime julia_runtime;
extern const struct runtime gdb_jit_runtime;
extern const struct runtime perf_map_runtime;
extern const struct runtime cxx_runtime;
extern const struct runtime glibc_runtime;

/* The general ones come last, and take what the languages have left. */
const struct runtime *const runtime_table[] = {
    &cpython_runtime, &ruby_runtime,     &hotspot_runtime, &openj9_runtime, &julia_runtime,
    &gdb_jit_runtime, &perf_map_runtime, &cxx_runtime,     &glibc_runtime,
};
const size_t runtime_count = COUNT_OF(runtime_table);
