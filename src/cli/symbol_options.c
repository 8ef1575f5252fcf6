#include "cli/symbol_options.h"

#include "base/clock.h"

#include <sys/stat.h>

static struct symbol_search search = {.download_time_ms = 10L * SECOND_MS, .cache_size = 512 * MIB};

const struct option_group symbol_options = {
    .title = "Symbols",
    .from_environment = true,
    .options =
        (const struct command_option[]){
            {"symbols", OPTION_TEXTS, &search.folders, "DIR",
             "Look for binaries and debug files anywhere under DIR, by name and by build "
             "id. May be repeated."},
            {"sysroot", OPTION_TEXT, &search.sysroot, "DIR",
             "Look for the files of another machine or a container at the same paths "
             "under DIR."},
            {"debuginfod-timeout", OPTION_DURATION, &search.download_time_ms, "DURATION",
             "Spend at most this long on downloads from the servers in DEBUGINFOD_URLS. "
             "The default is 10s."},
            {"cache-size", OPTION_SIZE, &search.cache_size, "SIZE",
             "Keep at most this much in the cache of symbols, or nothing for 0. The "
             "default is 512M."},
            {0},
        },

};

const struct symbol_search *symbol_options_search(void)
{
    return &search;
}

bool symbol_options_check(struct error *error)
{
    struct stat status;
    vector_for_each (folder, &search.folders)
        if (stat(*folder, &status) < 0)
            return error_set_errno(error, "--symbols %s", *folder);
    if (!search.sysroot)
        return true;
    if (stat(search.sysroot, &status) < 0)
        return error_set_errno(error, "--sysroot %s", search.sysroot);
    return S_ISDIR(status.st_mode) ||
           error_set(error, "--sysroot %s: not a folder", search.sysroot);
}
