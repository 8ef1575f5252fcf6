/* A Java frame names no jar, so its package is sought in the jars that the JVM has open. */
#include "capture/packages/search.h"

#include "base/file.h"
#include "names/packages.h"

#include <unistd.h>

/* A zip file ends with the names of all its members, as plain text among binary fields. */
static bool read_member_names(struct package_search *search, const char *jar, struct buffer *into)
{
    struct __attribute__((packed)) {
        char signature[4];
        uint16_t disks_and_counts[4];
        uint32_t directory_size, directory_offset;
        uint16_t comment_size;
    } end;
    AUTO_CLOSE int fd = file_open_regular(search->view->proc, viewpoint_path(search->view, jar));
    off_t end_offset = lseek(fd, -(off_t)sizeof end, SEEK_END);
    if (end_offset < 0 || !file_read_at(fd, &end, sizeof end, (uint64_t)end_offset) ||
        memcmp(end.signature, "PK\5\6", sizeof end.signature) != 0 ||
        end.directory_size > search->budget)
        return false;
    search->budget -= end.directory_size;
    return lseek(fd, end_offset - end.directory_size, SEEK_SET) >= 0 &&
           file_read_rest(fd, end.directory_size, into);
}

/*
 * Classes begin with a capital, which tells a package's own from those of packages below it. A
 * copy inside another folder has been shaded, and is of another package.
 */
static bool has_class_in(struct arena *arena, struct slice names, const char *java_package)
{
    char *folder = arena_format(arena, "%s/", java_package);
    for (char *dot = strchr(folder, '.'); dot; dot = strchr(dot, '.'))
        *dot = '/';
    for (struct slice rest = names; slice_skip_past(&rest, folder);) {
        struct slice before = slice_between(names.data, rest.data - strlen(folder));
        if (slice_at(rest, 0) >= 'A' && slice_at(rest, 0) <= 'Z' && !slice_ends_with(before, "/"))
            return true;
    }
    return false;
}

static void search_jar(struct package_search *search, const char *jar)
{
    struct arena *scratch = &search->view->scratch;
    struct package package = {0};
    AUTO_BUFFER struct buffer names = {0};
    if (!package_of_path(scratch, jar, &package) || !read_member_names(search, jar, &names))
        return;
    for (size_t i = search->wanted.count; i-- > 0;) {
        const char *wanted = search->wanted.items[i];
        if (!strchr(wanted, '/') && has_class_in(scratch, buffer_slice(&names), wanted))
            search_found(search, i, package);
    }
}

void search_jars(struct package_search *search)
{
    vector_for_each (file, &search->view->report->process.open_files)
        if (search->wanted.count > 0 && string_ends_with(file->path, ".jar"))
            search_jar(search, file->path);
}
