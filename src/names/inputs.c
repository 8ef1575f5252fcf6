#include "names/inputs.h"

#include "base/debug.h"
#include "base/map.h"

#include <unistd.h>

static const char *extension_of(const char *path)
{
    return strrchr(path_basename(path), '.');
}

static bool is_code(const struct report *report, const char *path)
{
    return string_is_any(extension_of(path), ".so", ".dll", ".exe", ".pdb", ".node", ".jar", ".war",
                         ".jmod", ".jsa", ".class", ".ji", ".jl", ".py", ".pyc", ".rb", ".sh") ||
           string_contains(path_basename(path), ".so.") || string_ends_with(path, "/lib/modules") ||
           report_find_module(report, path);
}

static bool is_installed(const char *path)
{
    return string_starts_with_any(path, "/usr/lib", "/usr/local/lib", "/lib/", "/lib64/",
                                  "/usr/share/locale/", "/usr/share/zoneinfo/", "/usr/share/fonts/",
                                  "/var/lib/sss/", "/var/cache/") ||
           string_contains_any(path, "/site-packages/", "/dist-packages/", "/gems/",
                               "/node_modules/", "/.julia/");
}

/* What the kernel makes up, shared memory, and what a runtime keeps about itself. */
static bool is_no_document(const char *path)
{
    return *path != '/' ||
           string_starts_with_any(path, "/dev/", "/proc/", "/sys/", "/memfd:", "/SYSV",
                                  "/run/shm/") ||
           string_contains_any(path, "/hsperfdata_", "/hs_err_pid");
}

/* A database is open for both reading and writing, and so are these. */
static bool is_scratch_or_log(const struct open_file *file)
{
    const char *path = file->path;
    return (file->size.known && file->size.value == 0) || string_ends_with(path, " (deleted)") ||
           string_is_any(extension_of(path), ".log", ".out", ".err", ".lock", ".lck", ".pid",
                         ".tmp") ||
           string_contains_any(path, ".log.", "/log/", "/logs/") ||
           string_ends_with(path, "-shm") || string_ends_with(path, "-wal") ||
           string_ends_with(path, "-journal");
}

static bool is_output(const struct open_file *file)
{
    uint64_t descriptor = file->descriptor.value;
    return descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO ||
           string_is_any(file->mode, "write", "append");
}

/* Returns NULL for a likely input. */
static const char *why_no_input(const struct report *report, const struct open_file *file,
                                const struct map *outputs)
{
    if (map_find_text(outputs, slice_of(file->path)))
        return "the process writes to it";
    if (is_no_document(file->path))
        return "it is shared memory, or the system's or a runtime's own";
    if (is_code(report, file->path) || is_installed(file->path))
        return "it is code, or part of an installed package";
    if (!string_equals(file->mode, "read") && is_scratch_or_log(file))
        return "it is a log, a lock or a scratch file";
    return NULL;
}

input_list report_likely_inputs(struct arena *arena, const struct report *report)
{
    AUTO_MAP struct map outputs = {0};
    vector_for_each (file, &report->process.open_files)
        if (is_output(file))
            map_insert_text(&outputs, slice_of(file->path), NULL);

    input_list inputs = {0};
    AUTO_MAP struct map seen = {0};
    vector_for_each (file, &report->process.open_files) {
        bool is_new;
        map_insert_text(&seen, slice_of(file->path), &is_new);
        if (!file->path || !is_new)
            continue;
        const char *objection = why_no_input(report, file, &outputs);
        if (objection)
            debug("input", "%s is no input: %s", file->path, objection);
        else
            vector_append(arena, &inputs, file);
    }
    return inputs;
}
