/* The text of a std::string, whose layout is recognised by its shape. */
#pragma once

#include "target/target.h"

/* Each returns NULL unless the object is sound, has no NUL in it, and is no longer than `limit`. */
const char *target_libstdcxx_string(struct target *target, uint64_t object, size_t limit,
                                    struct arena *arena);
const char *target_libcxx_string(struct target *target, uint64_t object, size_t limit,
                                 struct arena *arena);
