#include "capture/surroundings/viewpoint.h"

#include "base/file.h"
#include "capture/surroundings/kernel_files.h"

#include <fcntl.h>

struct viewpoint viewpoint_open(struct report *report, pid_t tid)
{
    struct viewpoint view = {.report = report};
    const char *folder = tid ? arena_format(&view.scratch, "/proc/%d", tid) : "/proc/self";
    view.proc = file_open(AT_FDCWD, folder, O_PATH | O_DIRECTORY);
    view.status = kernel_file(&view.scratch, view.proc, "status");
    view.limits = kernel_file(&view.scratch, view.proc, "limits");
    view.maps = kernel_file(&view.scratch, view.proc, "maps");
    view.mounts = kernel_file(&view.scratch, view.proc, "mountinfo");
    view.groups = kernel_file(&view.scratch, view.proc, "cgroup");
    view.own_mounts = kernel_file(&view.scratch, AT_FDCWD, "/proc/self/mountinfo");
    return view;
}

void viewpoint_close(struct viewpoint *view)
{
    close_at(&view->proc);
    arena_free(&view->scratch);
}

const char *viewpoint_path(struct viewpoint *view, const char *path)
{
    return arena_format(&view->scratch, "%s%s", path[0] == '/' ? "root" : "cwd/", path);
}

struct filesystem viewpoint_filesystem(struct viewpoint *view, const char *path)
{
    AUTO_CLOSE int fd = openat(view->proc, viewpoint_path(view, path), O_PATH | O_CLOEXEC);
    return filesystem_measure(fd);
}
