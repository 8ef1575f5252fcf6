#include "supervise/confine.h"

#include "base/debug.h"
#include "base/file.h"
#include "supervise/census.h"

#include <grp.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

struct rights {
    uid_t uid;
    gid_t gid;
    VECTOR(gid_t) groups;
    uint64_t capabilities;
    int user_namespace; /* in which those count; -1 for ours */
};

/* Whether one of a thread's entries in /proc, such as "root", leads where ours does. */
static bool shares_with_us(pid_t thread, const char *name)
{
    struct stat ours, theirs;
    if (stat(proc_path(getpid(), name).text, &ours) < 0)
        return errno == ENOENT; /* the kernel has no namespaces of that kind */
    return stat(proc_path(thread, name).text, &theirs) == 0 && file_is_same(&ours, &theirs);
}

static int open_entry(pid_t thread, const char *name)
{
    return file_open(AT_FDCWD, proc_path(thread, name).text, O_RDONLY);
}

/* Makes dlopen() fail, also where the C library calls it, by refusing to map code. */
static bool forbid_new_code(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mmap, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {COUNT_OF(rules), rules};
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

static bool enter_root(pid_t thread)
{
    if (shares_with_us(thread, "ns/mnt") && shares_with_us(thread, "root"))
        return true;
    debug("confine", "thread %d has mounts or a root of its own, so they are entered", thread);
    AUTO_CLOSE int mounts = open_entry(thread, "ns/mnt");
    AUTO_CLOSE int root = open_entry(thread, "root");
    return mounts >= 0 && root >= 0 && forbid_new_code() && setns(mounts, CLONE_NEWNS) == 0 &&
           fchdir(root) == 0 && chroot(".") == 0 && proc_ensure_mounted();
}

static bool set_capabilities(uint64_t mask)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    uint32_t low = (uint32_t)mask, high = (uint32_t)(mask >> 32);
    struct __user_cap_data_struct sets[] = {{.effective = low, .permitted = low},
                                            {.effective = high, .permitted = high}};
    return syscall(SYS_capset, &header, sets) == 0;
}

/* Root's capabilities outlast the change of user, since entering a namespace needs them. */
static bool set_user(const struct rights *rights)
{
    return prctl(PR_SET_KEEPCAPS, 1) == 0 &&
           setgroups(rights->groups.count, rights->groups.items) == 0 &&
           setresgid(rights->gid, rights->gid, rights->gid) == 0 &&
           setresuid(rights->uid, rights->uid, rights->uid) == 0;
}

static bool enter_user_namespace(int descriptor)
{
    return descriptor < 0 || (set_capabilities(UINT64_C(1) << CAP_SYS_ADMIN) &&
                              setns(descriptor, CLONE_NEWUSER) == 0);
}

/* A change of identity resets who may trace us, and the signal that our parent's death sends. */
static bool take_on(const struct rights *rights, struct error *error)
{
    int parent_death_signal = 0;
    prctl(PR_GET_PDEATHSIG, &parent_death_signal);
    if (!set_user(rights) || !enter_user_namespace(rights->user_namespace) ||
        !set_capabilities(rights->capabilities) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        prctl(PR_SET_DUMPABLE, 0) < 0)
        return error_set_errno(error, "cannot become user %u", rights->uid);
    prctl(PR_SET_PDEATHSIG, parent_death_signal);
    return true;
}

/* "Uid:" and "Gid:" end with the id by which files are opened. */
static bool read_last_id(struct slice status, const char *label, uint32_t *id)
{
    struct slice ids = proc_value(status, label);
    uint64_t number;
    bool found = false;
    for (; slice_take_decimal(&ids, &number); slice_skip_spaces(&ids)) {
        *id = (uint32_t)number;
        found = true;
    }
    return found;
}

static bool read_rights(struct arena *arena, pid_t thread, struct rights *rights)
{
    struct slice status = proc_read(arena, thread, "status");
    struct slice groups = proc_value(status, "Groups:");
    for (uint64_t group; slice_take_decimal(&groups, &group); slice_skip_spaces(&groups))
        vector_append(arena, &rights->groups, (gid_t)group);
    struct slice capabilities = proc_value(status, "CapEff:");
    return read_last_id(status, "Uid:", &rights->uid) &&
           read_last_id(status, "Gid:", &rights->gid) &&
           slice_take_hex(&capabilities, &rights->capabilities);
}

bool confine_like_process(pid_t thread, struct error *error)
{
    AUTO_ARENA struct arena scratch = {0};
    bool same_users = shares_with_us(thread, "ns/user");
    AUTO_CLOSE int users = same_users ? -1 : open_entry(thread, "ns/user");
    struct rights rights = {.user_namespace = users};
    if ((!same_users && users < 0) || !read_rights(&scratch, thread, &rights))
        return error_set(error, "cannot tell whose it is");
    if (!enter_root(thread))
        return error_set_errno(error, "cannot enter its root directory");
    return take_on(&rights, error);
}

bool confine_to_user(uid_t uid, gid_t gid, struct error *error)
{
    return take_on(&(struct rights){.uid = uid, .gid = gid, .user_namespace = -1}, error);
}
