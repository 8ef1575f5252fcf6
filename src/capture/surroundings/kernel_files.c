#include "capture/surroundings/kernel_files.h"

#include "base/file.h"

#include <sys/statvfs.h>
#include <sys/sysmacros.h>

#define KERNEL_FILE_LIMIT (64 * MIB)

/* Control groups v1 say "no limit" with the largest multiple of a page. */
#define NO_LIMIT_FROM (UINT64_C(1) << 62)

struct slice kernel_file(struct arena *arena, int directory, const char *path)
{
    AUTO_BUFFER struct buffer text = {0};
    file_read(directory, path, KERNEL_FILE_LIMIT, &text);
    return (struct slice){arena_slice(arena, buffer_slice(&text)), text.size};
}

struct number kernel_number(struct slice text, const char *key)
{
    struct slice line = proc_value(text, key);
    uint64_t value;
    if (!slice_take_decimal(&line, &value) || value >= NO_LIMIT_FROM)
        return (struct number){0};
    return KNOWN(slice_is(line, " kB") ? value * KIB : value);
}

string_list kernel_numbered(struct arena *arena, int directory, const char *path)
{
    string_list all = {0}, numbered = {0};
    file_list_folder(arena, directory, path, &all);
    vector_for_each (name, &all)
        if (char_is_digit(**name))
            vector_append(arena, &numbered, *name);
    return numbered;
}

/* mountinfo spells spaces, tabs, newlines and backslashes as three octal digits: "\040". */
static const char *take_mount_path(struct arena *arena, struct slice *line)
{
    char *path = arena_slice(arena, slice_take_word(line));
    char *out = path;
    for (const char *in = path; *in; in++) {
        if (in[0] == '\\' && strspn(in + 1, "01234567") >= 3) {
            *out++ = (char)((in[1] - '0') << 6 | (in[2] - '0') << 3 | (in[3] - '0'));
            in += 3;
        } else {
            *out++ = *in;
        }
    }
    *out = '\0';
    return path;
}

/* "36 35 98:0 /root /point rw,noatime master:1 - ext4 /dev/vda rw,errors=continue" */
bool mount_take(struct arena *arena, struct slice *mountinfo, struct mount *mount)
{
    struct slice line;
    uint64_t major, minor;
    if (!slice_take_field(mountinfo, '\n', &line) || !slice_skip_past(&line, " ") ||
        !slice_skip_past(&line, " ") || !slice_take_decimal(&line, &major) ||
        !slice_skip(&line, ":") || !slice_take_decimal(&line, &minor))
        return false;
    mount->device = makedev(major, minor);
    mount->root = take_mount_path(arena, &line);
    mount->point = take_mount_path(arena, &line);
    line = slice_after(line, " - ");
    mount->type = slice_take_word(&line);
    slice_take_word(&line);
    mount->options = slice_take_word(&line);
    return true;
}

const char *path_below(const char *path, const char *folder)
{
    if (string_equals(folder, "/"))
        return string_equals(path, "/") ? "" : path;
    if (!string_starts_with(path, folder))
        return NULL;
    const char *rest = path + strlen(folder);
    return *rest == '\0' || *rest == '/' ? rest : NULL;
}

struct filesystem filesystem_measure(int fd)
{
    struct filesystem filesystem = {0};
    struct statvfs status;
    if (fstatvfs(fd, &status) < 0)
        return filesystem;
    if (status.f_blocks > 0) {
        filesystem.size = KNOWN(status.f_blocks * status.f_frsize);
        filesystem.free = KNOWN(status.f_bavail * status.f_frsize);
    }
    if (status.f_files > 0) {
        filesystem.inodes = KNOWN(status.f_files);
        filesystem.free_inodes = KNOWN(status.f_favail);
    }
    filesystem.read_only = status.f_flag & ST_RDONLY;
    return filesystem;
}
