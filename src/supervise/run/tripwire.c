#include "supervise/run/tripwire.h"

#include "base/debug.h"
#include "base/file.h"
#include "supervise/census.h"
#include "supervise/ptrace/tracee.h"
#include "target/raised.h"
#include "target/source.h"

#include <elf.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* A program that catches its panics is held up for no more of them than this. */
enum { MOST_TRIPS = 16 };

static uint64_t entry_point(pid_t pid)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice auxv = proc_read(&scratch, pid, "auxv");
    return auxv_value(cursor_over(auxv.data, auxv.size), AT_ENTRY);
}

/* The loader's trip would stay pending, for sigwait() to find or for the next program to die of. */
static bool blocks_traps(pid_t pid)
{
    struct proc_status status;
    return !proc_read_status(pid, &status) || (status.blocked & signal_bit(SIGTRAP));
}

void tripwire_lay(struct tripwire *tripwire, pid_t pid, uint64_t distance)
{
    /* A filter may kill whoever makes the call, as systemd's do. */
    if (!cpu_native()->first_argument || prctl(PR_GET_SECCOMP) != 0 || blocks_traps(pid))
        return;
    struct perf_event_attr watchpoint = {
        .type = PERF_TYPE_BREAKPOINT,
        .size = sizeof watchpoint,
        .bp_type = HW_BREAKPOINT_RW,
        .bp_addr = entry_point(pid) + distance,
        .bp_len = sizeof(uint64_t),
        .sample_period = 1,
        .exclude_kernel = true,
        .exclude_hv = true,
        .remove_on_exec = true,
        .sigtrap = true,
    };
    long event = syscall(SYS_perf_event_open, &watchpoint, pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (event >= 0)
        *tripwire = (struct tripwire){watchpoint.bp_addr, (int)event, .snapshot = -1};
    else
        debug("run", "a panic that unwinds in process %d will not be seen: perf_event_open: %s",
              pid, strerror(errno));
}

bool tripwire_has_sent(const struct tripwire *tripwire, const siginfo_t *info)
{
    return tripwire->slot && info->si_signo == SIGTRAP && info->si_code > 0 &&
           (uintptr_t)info->si_addr == tripwire->slot;
}

/* Workers have copies of the descriptor, so closing it would not be enough. */
static void disarm(struct tripwire *tripwire)
{
    ioctl(tripwire->event, PERF_EVENT_IOC_DISABLE);
    close_at(&tripwire->event);
    close_at(&tripwire->snapshot);
    tripwire->event = tripwire->snapshot = -1;
}

/* The loader trips it too, and so does C++. */
static bool raises_panic(const struct target_signal *signal)
{
    uint64_t class;
    return tracee_peek(signal->thread, raised_exception(&signal->registers), &class) &&
           exception_is_rusts(&class);
}

bool tripwire_take_panic(struct tripwire *tripwire, const struct target_signal *signal)
{
    if (EXCHANGE(tripwire->examined, false))
        return false;
    if (++tripwire->trips > MOST_TRIPS)
        disarm(tripwire);
    if (tripwire->event < 0 || !raises_panic(signal))
        return false;
    if (tripwire->snapshot < 0)
        tripwire->snapshot = file_open_in_memory("inquest-panic");
    return tripwire->examined = tripwire->snapshot >= 0;
}

int tripwire_copy_snapshot(const struct tripwire *tripwire)
{
    return tripwire_has_snapshot(tripwire) ? fcntl(tripwire->snapshot, F_DUPFD_CLOEXEC, 0) : -1;
}

void tripwire_remove(struct tripwire *tripwire)
{
    if (tripwire->slot)
        disarm(tripwire);
    *tripwire = (struct tripwire){0};
}
