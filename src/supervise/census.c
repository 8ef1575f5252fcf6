#include "supervise/census.h"

#include "base/file.h"
#include "base/map.h"

#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>

struct proc_path proc_path(pid_t id, const char *name)
{
    struct proc_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/%s", id, name);
    return path;
}

bool proc_is_alive(pid_t id)
{
    struct proc_status status;
    return proc_read_status(id, &status) && status.has_memory;
}

pid_t proc_live_thread(pid_t pid)
{
    if (proc_is_alive(pid))
        return pid;
    AUTO_ARENA struct arena scratch = {0};
    number_list threads = proc_list(&scratch, "/proc/%d/task", pid);
    vector_for_each (thread, &threads)
        if (proc_is_alive(*thread))
            return *thread;
    return 0;
}

bool proc_is_dumping_core(pid_t pid)
{
    AUTO_ARENA struct arena scratch = {0};
    return proc_number(proc_read(&scratch, proc_live_thread(pid), "status"), "CoreDumping:");
}

void proc_adjust_own_oom_score(const char *adjustment)
{
    AUTO_CLOSE int score = file_open(AT_FDCWD, "/proc/self/oom_score_adj", O_WRONLY);
    if (score >= 0)
        file_write_all(score, slice_of(adjustment));
}

static bool proc_is_ours(void)
{
    AUTO_ARENA struct arena arena = {0};
    struct slice self = slice_of(file_read_link(&arena, AT_FDCWD, "/proc/self"));
    uint64_t pid;
    return slice_take_decimal(&self, &pid) && (pid_t)pid == getpid();
}

void proc_list_family(pid_t root, pid_t tracer, pid_list *family)
{
    struct relation {
        pid_t pid, parent;
        bool traced;
    };
    AUTO_VECTOR VECTOR(struct relation) relations = {0};
    AUTO_ARENA struct arena scratch = {0};
    if (!proc_is_ours())
        return;
    number_list everyone = proc_list(&scratch, "/proc");
    vector_for_each (pid, &everyone) {
        struct proc_status status;
        if (proc_read_status(*pid, &status))
            *vector_push(NULL, &relations) =
                (struct relation){*pid, status.parent, tracer && status.tracer == tracer};
    }

    AUTO_MAP struct map listed = {0};
    if (root) {
        map_insert(&listed, (uint64_t)root, NULL);
        vector_append(NULL, family, root);
    }
    for (size_t before = SIZE_MAX; before != family->count;) {
        before = family->count;
        vector_for_each (relation, &relations) {
            bool added = false;
            if (relation->traced || map_find(&listed, (uint64_t)relation->parent))
                map_insert(&listed, (uint64_t)relation->pid, &added);
            if (added)
                vector_append(NULL, family, relation->pid);
        }
    }
}

static bool mount_in_own_namespace(void)
{
    return access("/proc", F_OK) == 0 && unshare(CLONE_NEWNS) == 0 &&
           mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0 &&
           mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0;
}

/* An empty chroot has no folder to mount on, but since Linux 5.2 a mount needs none. */
static bool mount_nowhere(void)
{
    AUTO_CLOSE int context = fsopen("proc", FSOPEN_CLOEXEC);
    if (context < 0 || fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
        return false;
    int folder = fsmount(context, FSMOUNT_CLOEXEC, 0);
    file_replace_proc(folder);
    return folder >= 0;
}

bool proc_ensure_mounted(void)
{
    return proc_is_ours() || mount_in_own_namespace() || mount_nowhere();
}
