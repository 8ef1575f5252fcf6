#include "runtimes/runtime.h"

#define RUNTIME_ADDRESS(name) &name##_runtime,
const struct runtime *const runtime_table[] = {DIALECTS(RUNTIME_ADDRESS, WITHOUT_HOOKS)};
#define RUNTIME_NAME(name) #name,
const char *const runtime_names[] = {DIALECTS(RUNTIME_NAME, WITHOUT_HOOKS)};
const size_t runtime_count = COUNT_OF(runtime_table);
