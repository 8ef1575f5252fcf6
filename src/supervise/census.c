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

static uint64_t take_decimal(struct slice *text)
{
    uint64_t value = 0;
    slice_skip_spaces(text);
    slice_take_decimal(text, &value);
    return value;
}

static uint64_t read_mask(struct slice text, const char *label)
{
    struct slice value = proc_value(text, label);
    uint64_t mask = 0;
    slice_take_hex(&value, &mask);
    return mask;
}

bool proc_read_status(pid_t id, struct proc_status *status)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice text = proc_read(&scratch, id, "status");
    *status = (struct proc_status){
        .state = slice_at(proc_value(text, "State:"), 0),
        .process = (pid_t)proc_number(text, "Tgid:"),
        .parent = (pid_t)proc_number(text, "PPid:"),
        .tracer = (pid_t)proc_number(text, "TracerPid:"),
        .pending = read_mask(text, "ShdPnd:"),
        .blocked = read_mask(text, "SigBlk:"),
        .ignored = read_mask(text, "SigIgn:"),
        .caught = read_mask(text, "SigCgt:"),
        .permitted_capabilities = read_mask(text, "CapPrm:"),
        .capabilities = read_mask(text, "CapEff:"),
        .no_new_privileges = proc_number(text, "NoNewPrivs:"),
        .sleeps = proc_number(text, "voluntary_ctxt_switches:"),
        .has_memory = proc_value(text, "VmSize:").size > 0,
    };

    struct slice uids = proc_value(text, "Uid:"), gids = proc_value(text, "Gid:");
    status->uid = (uid_t)take_decimal(&uids);
    status->effective_uid = (uid_t)take_decimal(&uids);
    status->gid = (gid_t)take_decimal(&gids);
    status->effective_gid = (gid_t)take_decimal(&gids);
    struct slice ids = proc_value(text, "NSpid:");
    while (ids.size > 0 && status->levels < COUNT_OF(status->ids))
        status->ids[status->levels++] = (pid_t)take_decimal(&ids);
    return status->process != 0;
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
    return (pid_t)take_decimal(&self) == getpid();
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
