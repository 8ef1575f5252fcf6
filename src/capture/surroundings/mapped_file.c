/* The file behind a bus error, with the facts that tell a full disk from a file cut short. */
#include "base/file.h"
#include "base/maps_line.h"
#include "capture/surroundings/kernel_files.h"
#include "capture/surroundings/viewpoint.h"

#include <inttypes.h>
#include <sys/stat.h>

/* The path that it gives lives in the report, and ends with a NUL. */
static bool find_mapping(struct viewpoint *view, uint64_t address, struct maps_line *found)
{
    for (struct slice maps = view->maps, line; slice_take_field(&maps, '\n', &line);) {
        if (maps_line_parse(line, found) && address >= found->start && address < found->end) {
            found->path = slice_of(report_text(view->report, found->path));
            return slice_starts_with(found->path, "/");
        }
    }
    return false;
}

static int open_if_mapped(struct viewpoint *view, const char *path, const struct maps_line *mapping)
{
    struct stat status;
    if (fstatat(view->proc, path, &status, 0) < 0 || status.st_ino != mapping->inode)
        return -1;
    return file_open_regular(view->proc, path);
}

/* Only the privileged may go through map_files; others reach a deleted file if it is still open. */
static int open_mapped_file(struct viewpoint *view, const struct maps_line *mapping)
{
    struct arena *scratch = &view->scratch;
    int fd = file_open_regular(view->proc, arena_format(scratch, "map_files/%" PRIx64 "-%" PRIx64,
                                                        mapping->start, mapping->end));
    if (fd < 0)
        fd = open_if_mapped(view, viewpoint_path(view, mapping->path.data), mapping);
    if (fd >= 0)
        return fd;

    string_list descriptors = kernel_numbered(scratch, view->proc, "fd");
    for (size_t i = 0; i < descriptors.count && fd < 0; i++) {
        const char *link = arena_format(scratch, "fd/%s", descriptors.items[i]);
        if (string_starts_with(file_read_link(scratch, view->proc, link), mapping->path.data))
            fd = open_if_mapped(view, link, mapping);
    }
    return fd;
}

/*
 * The device tells the mount, and the path tells bind mounts of one device apart. A file on an
 * overlay may show the device beneath, which leaves the path alone. A memfd is on no mount.
 */
static struct mount find_mount(struct viewpoint *view, const struct maps_line *mapping)
{
    struct mount mount, best = {0};
    size_t best_score = 0;
    for (struct slice mounts = view->mounts; mount_take(&view->scratch, &mounts, &mount);) {
        size_t score = mount.device == mapping->device ? PATH_MAX : 0;
        if ((score > 0 || !mapping->deleted) && path_below(mapping->path.data, mount.point))
            score += strlen(mount.point);
        if (score > 0 && score >= best_score) {
            best = mount;
            best_score = score;
        }
    }
    return best;
}

static void measure_file(int fd, struct mapped_file *file)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return;
    file->size = KNOWN((uint64_t)status.st_size);
    file->allocated = KNOWN((uint64_t)status.st_blocks * S_BLKSIZE);
    off_t offset = (off_t)file->offset.value;
    file->hole = offset < status.st_size && lseek(fd, offset, SEEK_HOLE) == offset;
    file->filesystem = filesystem_measure(fd);
}

void mapped_file_capture(struct viewpoint *view)
{
    struct report *report = view->report;
    struct number address = report->signal.address;
    struct maps_line mapping;
    if (!string_equals(report->signal.name, "SIGBUS") || !address.known ||
        !find_mapping(view, address.value, &mapping))
        return;

    struct mapped_file *file = &report->surroundings.mapped_file;
    file->path = mapping.path.data;
    file->deleted = mapping.deleted;
    file->offset = KNOWN(mapping.offset + (address.value - mapping.start));

    struct mount mount = find_mount(view, &mapping);
    AUTO_CLOSE int fd = open_mapped_file(view, &mapping);
    if (fd >= 0) {
        measure_file(fd, file);
    } else {
        report_add_note(report, "The size of %s is not known: it can no longer be opened.",
                        file->path);
        if (mount.point)
            file->filesystem = viewpoint_filesystem(view, mount.point);
    }
    file->filesystem.type = report_text(report, mount.type);
    file->filesystem.mount_point = arena_string(&report->arena, mount.point);
}
