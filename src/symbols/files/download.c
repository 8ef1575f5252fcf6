#include "symbols/files/download.h"

#include "base/clock.h"
#include "base/library.h"
#include "base/memory.h"
#include "base/progress.h"
#include "base/text.h"

#include <elfutils/debuginfod.h>
#include <sys/stat.h>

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

/* Called at least once a second, but from elfutils 0.192 only once a server replies. Returns
 * whether to give up. */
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

/* Where libdebuginfod keeps its cache, by debuginfod-client-config(7). */
static char *cache_folder(struct arena *arena)
{
    const char *chosen = getenv(DEBUGINFOD_CACHE_PATH_ENV_VAR), *caches = getenv("XDG_CACHE_HOME");
    if (chosen)
        return arena_string(arena, chosen);
    const char *home = getenv("HOME") ?: "/";
    char *older = arena_format(arena, "%s/.debuginfod_client_cache", home);
    if (access(older, F_OK) == 0)
        return older;
    return caches && *caches ? arena_format(arena, "%s/debuginfod_client", caches)
                             : arena_format(arena, "%s/.cache/debuginfod_client", home);
}

/*
 * Older releases of libdebuginfod take a download that was cancelled for a file that no server has.
 * They record that as an empty file, and for ten minutes neither inquest nor gdb would ask again.
 */
static void forget_miss(const struct download *download)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *path =
        arena_format(&scratch, "%s/%s/%s", cache_folder(&scratch), download->build_id,
                     download->wants_binary ? "executable" : "debuginfo");
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0)
        unlink(path);
}

static void explain_failure(const struct download *download, int code, struct error *error)
{
    if (clock_ms_until(download->deadline) == 0)
        error_set(error, "debuginfod ran out of time (see --debuginfod-timeout)");
    else if (code == ENOENT) /* a 404, but also any other HTTP error */
        error_set(error, "debuginfod could not supply it");
    else
        error_set(error, "debuginfod failed: %s", strerror(code));
}

/* The library has no other way to be told how long to wait for a server that says nothing. */
static void limit_time(const struct download *download)
{
    static bool is_ours;
    is_ours = is_ours || !getenv(DEBUGINFOD_MAXTIME_ENV_VAR);
    AUTO_FREE char *seconds =
        xasprintf("%d", (int)(clock_ms_until(download->deadline) / SECOND_MS) + 1);
    if (is_ours)
        setenv(DEBUGINFOD_MAXTIME_ENV_VAR, seconds, true);
}

struct elf_file *download_run(struct download *download, struct error *error)
{
    debuginfod_client *client = debuginfod_load(error) ? debuginfod.debuginfod_begin() : NULL;
    if (!client)
        return NULL;
    debuginfod.debuginfod_set_user_data(client, download);
    debuginfod.debuginfod_set_progressfn(client, on_progress);
    limit_time(download);
    progress_skip_delay();
    on_progress(client, 0, 0);

    AUTO_FREE char *path = NULL;
    AUTO_CLOSE int result = (download->wants_binary ? debuginfod.debuginfod_find_executable
                                                    : debuginfod.debuginfod_find_debuginfo)(
        client, (const unsigned char *)download->build_id, 0, &path);
    debuginfod.debuginfod_end(client);
    progress_clear();
    if (result >= 0)
        return elf_file_map(result, path, error);
    if (clock_ms_until(download->deadline) == 0)
        forget_miss(download);
    explain_failure(download, -result, error);
    return NULL;
}
