/* One request to the debuginfod servers that DEBUGINFOD_URLS names. */
#pragma once

#include "symbols/elf/elf_file.h"

struct download {
    bool wants_binary; /* and not its debug file */
    const char *build_id;
    const char *name;
    int64_t deadline;
};

bool download_is_configured(void);

/* The file, from libdebuginfod's own cache if it was fetched before. */
struct elf_file *download_run(struct download *download, struct error *error);
