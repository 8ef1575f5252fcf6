/* The records of the managers that install shared libraries: conda and dpkg. */
#include "capture/packages/search.h"

#include "names/packages.h"

/* `record` is "NAME-VERSION-BUILD.json", which lists files by their paths from the prefix. */
static void read_conda_record(struct package_search *search, const char *prefix, const char *record)
{
    struct arena *scratch = &search->view->scratch;
    struct slice title = slice_of(record);
    title = slice_head(title, slice_find_last(title, "-"));
    size_t dash = slice_find_last(title, "-");
    if (dash == SLICE_NOT_FOUND)
        return;
    struct package package = {.name = arena_slice(scratch, slice_head(title, dash)),
                              .version = arena_slice(scratch, slice_from(title, dash + 1))};

    AUTO_BUFFER struct buffer files = {0};
    for (size_t i = search->wanted.count; i-- > 0;) {
        const char *path = search->wanted.items[i];
        if (!string_starts_with(path, prefix) || !path_is_shared_library(path))
            continue;
        if (files.size == 0 &&
            !search_read(search, arena_format(scratch, "%sconda-meta/%s", prefix, record), &files))
            return;
        if (slice_contains(buffer_slice(&files),
                           arena_format(scratch, "\"%s\"", path + strlen(prefix))))
            search_found(search, i, package);
    }
}

void search_conda_records(struct package_search *search)
{
    struct arena *scratch = &search->view->scratch;
    string_list prefixes = {0};
    vector_for_each (path, &search->wanted) {
        size_t end = slice_find_last(slice_of(*path), "/lib/");
        if (end == SLICE_NOT_FOUND || !path_is_shared_library(*path))
            continue;
        const char *prefix = arena_slice(scratch, slice_head(slice_of(*path), end + 1));
        if (!string_list_contains(&prefixes, prefix))
            vector_append(scratch, &prefixes, prefix);
    }
    vector_for_each (prefix, &prefixes) {
        string_list records = search_list(search, arena_format(scratch, "%sconda-meta", *prefix));
        vector_for_each (record, &records)
            read_conda_record(search, *prefix, *record);
    }
}

/* A library's path without /usr, which dpkg may list or not; NULL if it cannot be dpkg's. */
static const char *dpkg_path(const char *path)
{
    if (string_starts_with(path, "/usr/"))
        path += strlen("/usr");
    return string_starts_with(path, "/lib") && path_is_shared_library(path) ? path : NULL;
}

static bool wants_dpkg(const struct package_search *search)
{
    vector_for_each (path, &search->wanted)
        if (dpkg_path(*path))
            return true;
    return false;
}

static const char *dpkg_version(struct arena *arena, struct slice status, const char *name)
{
    if (!slice_skip_past(&status, arena_format(arena, "Package: %s\n", name)) ||
        !slice_skip_past(&status, "\nVersion: "))
        return NULL;
    return arena_slice(arena, slice_before(status, "\n"));
}

/* `record` is "NAME" or "NAME:ARCH". */
static void read_dpkg_record(struct package_search *search, struct slice status,
                             struct slice record)
{
    struct arena *scratch = &search->view->scratch;
    AUTO_BUFFER struct buffer files = {0};
    search_read(search,
                arena_format(scratch, "/var/lib/dpkg/info/%.*s.list", SLICE_ARGUMENTS(record)),
                &files);
    for (size_t i = search->wanted.count; i-- > 0;) {
        const char *path = dpkg_path(search->wanted.items[i]);
        if (!path || !slice_contains(buffer_slice(&files), arena_format(scratch, "%s\n", path)))
            continue;
        const char *name = arena_slice(scratch, slice_before(record, ":"));
        search_found(
            search, i,
            (struct package){.name = name, .version = dpkg_version(scratch, status, name)});
    }
}

/* Only a package with shared libraries has a .shlibs file, which spares reading most lists. */
void search_dpkg_records(struct package_search *search)
{
    AUTO_BUFFER struct buffer status = {0};
    if (!wants_dpkg(search) || !search_read(search, "/var/lib/dpkg/status", &status))
        return;
    string_list names = search_list(search, "/var/lib/dpkg/info");
    vector_for_each (name, &names) {
        struct slice record = slice_of(*name);
        if (slice_drop_suffix(&record, ".shlibs") && wants_dpkg(search))
            read_dpkg_record(search, buffer_slice(&status), record);
    }
}
