/* The files that a crash should leave, HotSpot's log and the core: where they are, or why not. */
#include "base/clock.h"
#include "base/file.h"
#include "capture/surroundings/kernel_files.h"
#include "capture/surroundings/viewpoint.h"

#include <glob.h>
#include <libgen.h>
#include <sys/stat.h>

/* An older file of the same name is an earlier crash's: in a container, pids repeat. */
enum { FRESH_MS = 10 * MINUTE_MS };

#define ERROR_FILE_FLAG "-XX:ErrorFile="

/* The pid as the process knew it, which is the last of "NStgid: 4021 7". */
static const char *inner_pid(struct viewpoint *view)
{
    struct slice pids = proc_value(view->status, "NStgid:");
    for (bool more = true; more;)
        more = slice_skip_past(&pids, "\t");
    return arena_slice(&view->scratch, pids.size ? pids : proc_value(view->status, "Tgid:"));
}

/* Both kinds of name spell the pid %p. What the other specifiers gave is left to a wildcard. */
static const char *expand_name(struct viewpoint *view, struct slice pattern)
{
    AUTO_BUFFER struct buffer name = {0};
    for (struct slice plain; slice_take_until(&pattern, "%", &plain);) {
        char specifier = slice_at(pattern, 0);
        buffer_add_slice(&name, plain);
        buffer_add(&name, specifier == 'p' ? inner_pid(view) : specifier == '%' ? "%" : "*");
        pattern = slice_from(pattern, 1);
    }
    buffer_add_slice(&name, pattern);
    return arena_slice(&view->scratch, buffer_slice(&name));
}

/* The newest file that matches a name and was written during this crash, or NULL. */
static const char *find_fresh(struct viewpoint *view, const char *name, struct stat *newest)
{
    const char *base =
        arena_format(&view->scratch, "/proc/self/fd/%d/%s", view->proc, viewpoint_path(view, name));
    size_t prefix_size = strlen(base) - strlen(name);
    struct number uptime = view->report->process.uptime_ms;
    int64_t age = uptime.known ? (int64_t)MIN(uptime.value, FRESH_MS) : FRESH_MS;
    time_t since = (clock_epoch_ms() - age) / SECOND_MS - 1;

    const char *found = NULL;
    glob_t matches = {0};
    glob(base, GLOB_NOSORT, NULL, &matches);
    for (size_t i = 0; i < matches.gl_pathc; i++) {
        struct stat status;
        if (stat(matches.gl_pathv[i], &status) < 0 || status.st_mtime < since)
            continue;
        found = arena_string(&view->scratch, matches.gl_pathv[i] + prefix_size);
        since = status.st_mtime;
        *newest = status;
    }
    globfree(&matches);
    return found;
}

static bool may_write_to(struct viewpoint *view, const struct stat *folder)
{
    uint64_t user = kernel_number(view->status, "Uid:").value;
    mode_t anyone_else = S_IWGRP | S_IWOTH; /* in doubt, take the group as one of the user's */
    return user == 0 || folder->st_mode & (folder->st_uid == user ? S_IWUSR : anyone_else);
}

/* What keeps the process from writing a file of this name, or NULL. */
static const char *find_obstacle(struct viewpoint *view, const char *name)
{
    const char *folder = dirname(arena_string(&view->scratch, name));
    struct stat status;
    if (fstatat(view->proc, viewpoint_path(view, folder), &status, 0) < 0)
        return errno == ENOENT && !strchr(folder, '*') ? "its folder does not exist" : NULL;
    struct filesystem filesystem = viewpoint_filesystem(view, folder);
    if (filesystem.read_only)
        return "its file system is read-only";
    if (filesystem.free.known && filesystem.free.value == 0)
        return "no space is left on its disk";
    if (filesystem.free_inodes.known && filesystem.free_inodes.value == 0)
        return "no inode is left on its disk";
    return may_write_to(view, &status) ? NULL : "the process may not write to its folder";
}

static void add_dump(struct viewpoint *view, const char *kind, const char *name,
                     const char *failure)
{
    struct report *report = view->report;
    const char *folder = report->process.directory;
    const char *path = arena_string(&report->arena, name);
    if (name && folder && name[0] != '/')
        path =
            arena_format(&report->arena, "%s/%s", string_equals(folder, "/") ? "" : folder, name);
    *vector_push(&report->arena, &report->surroundings.dumps) =
        (struct dump){.type = dump_type_of(kind), .kind = kind, .path = path, .failure = failure};
}

/* Where no signal began the crash, the head of HotSpot's log alone says what did. */
static void quote_hotspot_reason(struct viewpoint *view, const char *name)
{
    enum { HEAD_SIZE = 2 * KIB };
    AUTO_BUFFER struct buffer head = {0};
    file_read(view->proc, viewpoint_path(view, name), HEAD_SIZE, &head);
    struct slice text = buffer_slice(&head);
    for (struct slice line; slice_take_field(&text, '\n', &line) && slice_skip(&line, "#");) {
        line = slice_trim(line);
        if (slice_starts_with_any(line, WORDS("fatal error: ", "guarantee(", "assert(",
                                              "Error: ", "Native memory allocation")))
            report_add_message(view->report, MESSAGE_FATAL, line);
    }
}

/* Records the dump if it is there. One that shares a full disk has been cut short. */
static bool add_if_written(struct viewpoint *view, const char *kind, const char *name)
{
    struct stat status;
    const char *found = find_fresh(view, name, &status);
    if (!found)
        return false;
    if (string_equals(kind, "hs_err"))
        quote_hotspot_reason(view, found);
    const char *failure = find_obstacle(view, found);
    if (failure && status.st_size > 0)
        failure = arena_format(&view->report->arena, "it is cut short, as %s", failure);
    add_dump(view, kind, found, failure ?: status.st_size == 0 ? "it is empty" : NULL);
    return true;
}

static void add_if_prevented(struct viewpoint *view, const char *kind, const char *name)
{
    const char *obstacle = find_obstacle(view, name);
    if (obstacle)
        add_dump(view, kind, name, obstacle);
}

/* The JVM takes options from the environment first, and the last one wins. */
static struct slice error_file_pattern(const struct report *report)
{
    struct slice pattern = SLICE("hs_err_pid%p.log");
    vector_for_each (setting, &report->surroundings.settings)
        for (struct slice rest = slice_of(setting->value); slice_skip_past(&rest, ERROR_FILE_FLAG);)
            pattern = slice_take_word(&rest);
    vector_for_each (argument, &report->process.command)
        if (string_starts_with(*argument, ERROR_FILE_FLAG))
            pattern = slice_of(*argument + strlen(ERROR_FILE_FLAG));
    return pattern;
}

/* HotSpot tries the name that it was given, then its working directory, then /tmp. */
static void look_for_hotspot_log(struct viewpoint *view)
{
    const char *wanted = expand_name(view, error_file_pattern(view->report));
    if (!add_if_written(view, "hs_err", wanted) &&
        !add_if_written(view, "hs_err", expand_name(view, SLICE("hs_err_pid%p.log"))) &&
        !add_if_written(view, "hs_err", expand_name(view, SLICE("/tmp/hs_err_pid%p.log"))))
        add_if_prevented(view, "hs_err", wanted);
}

static void look_for_core(struct viewpoint *view)
{
    struct arena *scratch = &view->scratch;
    struct slice pattern =
        slice_trim(kernel_file(scratch, AT_FDCWD, "/proc/sys/kernel/core_pattern"));
    /* The kernel hands such a core to a program or a socket, whatever the limit. */
    if (pattern.size == 0 || slice_starts_with_any(pattern, WORDS("|", "@")))
        return;

    struct number limit = kernel_number(view->limits, "Max core file size");
    if (limit.known && limit.value == 0) {
        add_dump(view, "core", NULL, "core dumps are disabled (ulimit -c is 0)");
        return;
    }
    const char *name = expand_name(view, pattern);
    struct slice uses_pid = kernel_file(scratch, AT_FDCWD, "/proc/sys/kernel/core_uses_pid");
    if (kernel_number(uses_pid, "").value && !slice_contains(pattern, "%p"))
        name = arena_format(scratch, "%s.%s", name, inner_pid(view));
    if (!add_if_written(view, "core", name))
        add_if_prevented(view, "core", name);
}

void dumps_capture(struct viewpoint *view)
{
    const struct report *report = view->report;
    if (!string_is_any(report->signal.name, "SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT",
                       "SIGTRAP", "SIGSYS", "SIGXCPU", "SIGXFSZ"))
        return;
    if (report_find_runtime(report, "hotspot"))
        look_for_hotspot_log(view);
    look_for_core(view);
}
