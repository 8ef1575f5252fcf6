#include "supervise/run/systemd.h"

#include "base/file.h"
#include "target/proc.h"

#include <stdio.h>
#include <sys/stat.h>

static bool variable_names(const char *variable, pid_t pid)
{
    struct slice text = slice_of(getenv(variable));
    uint64_t number;
    return slice_take_decimal(&text, &number) && number == (uint64_t)pid;
}

bool systemd_awaits_messages(void)
{
    return getenv("NOTIFY_SOCKET");
}

void systemd_hand_over_from(pid_t former)
{
    char self[16];
    snprintf(self, sizeof self, "%d", getpid());
    if (variable_names("LISTEN_PID", former))
        unsetenv("LISTEN_PIDFDID"); /* a second name for the same process, and optional */
    static const char *const variables[] = {"LISTEN_PID", "WATCHDOG_PID", "SYSTEMD_EXEC_PID"};
    array_for_each (variable, variables)
        if (variable_names(*variable, former))
            setenv(*variable, self, true);
}

bool systemd_is_journal(int fd)
{
    struct slice text = slice_of(getenv("JOURNAL_STREAM"));
    uint64_t device, inode;
    struct stat stream;
    return slice_take_decimal(&text, &device) && slice_skip(&text, ":") &&
           slice_take_decimal(&text, &inode) && fstat(fd, &stream) == 0 &&
           stream.st_dev == device && stream.st_ino == inode;
}

/* systemd does not look into the groups below a unit's for this, but ends and removes them too. */
static bool move_to_group_below(void)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice own = proc_value(proc_read(&scratch, getpid(), "cgroup"), "0::");
    const char *unit = arena_format(&scratch, "/sys/fs/cgroup%.*s", SLICE_ARGUMENTS(own));
    AUTO_CLOSE int folder = open(unit, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (own.size == 0 || faccessat(folder, "cgroup.procs", W_OK, 0) < 0)
        return false;
    mkdirat(folder, "inquest", 0755);
    AUTO_CLOSE int members = file_open(folder, "inquest/cgroup.procs", O_WRONLY);
    return members >= 0 && file_write_all(members, SLICE("0"));
}

bool systemd_make_way_for_daemon(pid_t started)
{
    bool guesses = variable_names("SYSTEMD_EXEC_PID", started) && !getenv("PIDFILE") &&
                   !systemd_awaits_messages();
    return !guesses || move_to_group_below();
}
