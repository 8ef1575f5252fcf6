#include "supervise/ptrace/blocker.h"

#include "base/file.h"
#include "supervise/identity.h"
#include "supervise/ptrace/tracee.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum yama_scope { YAMA_OFF, YAMA_DESCENDANTS, YAMA_ADMIN, YAMA_NEVER };

#define GRANT_CAPABILITY "give its container CAP_SYS_PTRACE (docker run --cap-add SYS_PTRACE)"

bool blocker_is_seccomp(void)
{
    if (prctl(PR_GET_SECCOMP) <= 0)
        return false;
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        _exit(!tracee_seize(0, 0) && errno == ESRCH ? 0 : 1);
    }
    int status = 0;
    return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status != 0;
}

bool blocker_denies_reading(pid_t thread)
{
    AUTO_CLOSE int memory = file_open(AT_FDCWD, proc_path(thread, "mem").text, O_RDONLY);
    return memory < 0 && (errno == EACCES || errno == EPERM);
}

static int read_yama_scope(void)
{
    AUTO_BUFFER struct buffer file = {0};
    file_read(AT_FDCWD, "/proc/sys/kernel/yama/ptrace_scope", KIB, &file);
    struct slice text = buffer_slice(&file);
    uint64_t scope = YAMA_OFF;
    slice_take_decimal(&text, &scope);
    return (int)scope;
}

/* The kernel then gives the process's files in /proc to root. */
static bool is_undumpable(pid_t pid, const struct proc_status *target)
{
    struct stat memory;
    return stat(proc_path(pid, "mem").text, &memory) == 0 && memory.st_uid != target->effective_uid;
}

static bool has_other_users(pid_t pid)
{
    AUTO_ARENA struct arena scratch = {0};
    return !identity_sees_all_users() && !slice_equals(proc_read(&scratch, getpid(), "uid_map"),
                                                       proc_read(&scratch, pid, "uid_map"));
}

/* The label is "unconfined" for AppArmor, and has that for its type under SELinux. */
static bool has_security_label(void)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice label = slice_trim(proc_read(&scratch, getpid(), "attr/current"));
    return label.size > 0 && !slice_contains(label, "unconfined") &&
           !slice_starts_with(label, "kernel");
}

static bool explain(pid_t pid, bool invited, struct error *error)
{
    struct blocker_facts facts = {
        .seccomp = blocker_is_seccomp(),
        .yama_scope = read_yama_scope(),
        .invited = invited,
        .labelled = has_security_label(),
    };
    facts.unimplemented = !facts.seccomp && !tracee_seize(0, 0) && errno == ENOSYS;
    proc_read_status(getpid(), &facts.self);

    /* An exiting process loses its memory first, and then looks as if it were not dumpable. */
    pid_t thread = proc_live_thread(pid);
    facts.other_users = has_other_users(thread);
    proc_read_status(thread, &facts.target);
    facts.undumpable = is_undumpable(thread, &facts.target);
    facts.exited = !proc_is_alive(thread);
    return blocker_judge(&facts, error);
}

bool blocker_explain(pid_t pid, struct error *error)
{
    return explain(pid, false, error);
}

bool blocker_explain_invited(pid_t pid, struct error *error)
{
    return explain(pid, true, error);
}

/* The checks that CAP_SYS_PTRACE overrides. Returns NULL if they all pass. */
static const char *unprivileged_blocker(const struct blocker_facts *facts)
{
    const struct proc_status *self = &facts->self, *target = &facts->target;
    if (target->uid != self->uid || target->effective_uid != self->uid)
        return "it belongs to another user";
    if (target->gid != self->gid || target->effective_gid != self->gid)
        return "it runs under another group";
    if (target->permitted_capabilities & ~self->permitted_capabilities)
        return "it has capabilities that inquest lacks";
    if (facts->undumpable)
        return "it is not dumpable, after a change of user or PR_SET_DUMPABLE";
    if (facts->yama_scope == YAMA_ADMIN)
        return "Yama keeps ptrace for CAP_SYS_PTRACE (kernel.yama.ptrace_scope is 2)";
    return NULL;
}

bool blocker_judge(const struct blocker_facts *facts, struct error *error)
{
    if (facts->seccomp)
        return error_set(error, "a seccomp filter denies ptrace. Allow that call in the "
                                "container's seccomp profile, or under systemd with "
                                "SystemCallFilter=ptrace");
    if (facts->unimplemented)
        return error_set(error, "there is no ptrace here, as under qemu-user, which runs images of "
                                "another processor. Use an image for this machine's");
    if (facts->exited)
        return error_set(error, "it has exited");
    if (facts->yama_scope >= YAMA_NEVER)
        return error_set(error, "Yama forbids all ptrace (kernel.yama.ptrace_scope is 3). Set it "
                                "to 1 in /etc/sysctl.d and reboot");
    if (facts->other_users)
        return error_set(error, "it is outside inquest's user namespace. Run inquest on the host");

    if (!(facts->self.capabilities & UINT64_C(1) << CAP_SYS_PTRACE)) {
        const char *blocker = unprivileged_blocker(facts);
        if (blocker && facts->self.effective_uid == 0)
            return error_set(error,
                             "%s, and inquest lacks CAP_SYS_PTRACE although it is root. To "
                             "allow it, " GRANT_CAPABILITY,
                             blocker);
        if (blocker)
            return error_set(error, "%s. Run inquest with sudo, or " GRANT_CAPABILITY, blocker);
        if (facts->yama_scope == YAMA_DESCENDANTS && !facts->invited &&
            facts->target.parent != facts->self.process)
            return error_set(
                error, "Yama lets a process trace only its descendants "
                       "(kernel.yama.ptrace_scope is 1). Start the program under `inquest run`, "
                       "set that sysctl to 0, run inquest with sudo, or " GRANT_CAPABILITY);
    }
    if (facts->target.tracer)
        return error_set(error, "process %d traces it already. Run it outside that tracer",
                         facts->target.tracer);
    if (facts->labelled)
        return error_set(
            error, "inquest is confined by AppArmor or SELinux, and nothing else that it can see "
                   "forbids ptrace. The audit log or dmesg names the rule");
    return error_set(error, "the kernel refuses ptrace, for no reason that inquest can see. If a "
                            "sandbox is the cause, dmesg or the audit log may name it");
}
