#include "symbols/files/download.h"

#include "base/clock.h"
#include "base/library.h"
#include "base/progress.h"
#include "base/text.h"

#include <elfutils/debuginfod.h>

#define DEBUGINFOD_FUNCTIONS(X)                                                                    \
    X(debuginfod_begin)                                                                            \
    X(debuginfod_end)                                                                              \
    X(debuginfod_find_debuginfo)                                                                   \
    X(debuginfod_find_executable)                                                                  \
    X(debuginfod_set_progressfn)                                                                   \
    X(debuginfod_set_user_data)                                                                    \
    X(debuginfod_get_user_data)
DEFINE_LIBRARY(debuginfod, "libdebuginfod.so.1", DEBUGINFOD_FUNCTIONS)

bool download_is_configured(void)
{
    return slice_trim(slice_of(getenv(DEBUGINFOD_URLS_ENV_VAR))).size > 0;
}

/* Called at least once a second. Returns whether to give up. */
static int on_progress(debuginfod_client *client, long done, long total)
{
    const struct download *download = debuginfod.debuginfod_get_user_data(client);
    if (total > done)
        progress_show("Downloading symbols for %s: %s of %s", download->name,
                      text_size((uint64_t)done).text, text_size((uint64_t)total).text);
    else
        progress_show("Downloading symbols for %s", download->name);
    return clock_ms_until(download->deadline) == 0;
}

static void explain_failure(const struct download *download, int code, struct error *error)
{
    if (clock_ms_until(download->deadline) == 0)
        error_set(error, "debuginfod ran out of time (see --debuginfod-timeout)");
    else if (code == ENOENT)
        error_set(error, "debuginfod does not have it");
    else
        error_set(error, "debuginfod failed: %s", strerror(code));
}

struct elf_file *download_run(struct download *download, struct error *error)
{
    debuginfod_client *client = debuginfod_load(error) ? debuginfod.debuginfod_begin() : NULL;
    if (!client)
        return NULL;
    debuginfod.debuginfod_set_user_data(client, download);
    debuginfod.debuginfod_set_progressfn(client, on_progress);

    AUTO_FREE char *path = NULL;
    AUTO_CLOSE int result = (download->wants_binary ? debuginfod.debuginfod_find_executable
                                                    : debuginfod.debuginfod_find_debuginfo)(
        client, (const unsigned char *)download->build_id, 0, &path);
    debuginfod.debuginfod_end(client);
    progress_clear();
    if (result >= 0)
        return elf_file_map(result, path, error);
    explain_failure(download, -result, error);
    return NULL;
}
