#include "supervise/identity.h"

#include "supervise/census.h"

#include <linux/capability.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

bool identity_can_trace_anyone(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    syscall(SYS_capget, &header, sets);
    return sets[CAP_TO_INDEX(CAP_SYS_PTRACE)].effective & CAP_TO_MASK(CAP_SYS_PTRACE);
}

bool identity_sees_all_users(void)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice ranges = proc_read(&scratch, getpid(), "uid_map");
    return ranges.size == 0 || slice_contains(ranges, " 4294967295\n");
}

/* Any change of identity clears the signal that a process gets at its parent's death. */
static void identity_set(uid_t uid, gid_t gid)
{
    int parent_death_signal = 0;
    prctl(PR_GET_PDEATHSIG, &parent_death_signal);
    setfsgid(gid);
    setfsuid(uid);
    prctl(PR_SET_PDEATHSIG, parent_death_signal);
}

bool identity_borrow(pid_t id)
{
    struct stat folder;
    if (geteuid() != 0 || identity_can_trace_anyone() ||
        stat(proc_path(id, "").text, &folder) < 0 || folder.st_uid == 0)
        return false;
    identity_set(folder.st_uid, folder.st_gid);
    return true;
}

void identity_restore(const bool *borrowed)
{
    if (*borrowed)
        identity_set(geteuid(), getegid());
}
