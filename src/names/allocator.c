#include "names/allocator.h"

#include "names/dialect.h"

/* These do more than allocate, or pass the call on, so their frames are not an allocator's. */
#define INTERPOSERS WORDS("lib[alt]san.*", "libclang_rt.[almt]san*", "libtbbmalloc_proxy*")

bool module_replaces_malloc(const char *path)
{
    return name_matches_any(path_basename(path), allocators_dialect.modules) ||
           name_matches_any(path_basename(path), INTERPOSERS);
}
