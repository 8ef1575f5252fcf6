/* What the user has said about where to find binaries and debug files. */
#pragma once

#include "base/vector.h"

struct symbol_search {
    string_list folders;      /* each is searched to any depth, by name and by build id */
    const char *sysroot;      /* a copy of another machine's or a container's files */
    int64_t download_time_ms; /* for all requests to debuginfod together; 0 for none */
    uint64_t cache_size;      /* 0 for no cache */
};
