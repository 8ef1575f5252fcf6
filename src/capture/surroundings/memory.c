/* How much memory the process, its control group and the machine had, and who ran out of it. */
#include "base/memory.h"
#include "base/debug.h"
#include "base/hash.h"
#include "capture/surroundings/cgroup.h"
#include "capture/surroundings/kernel_files.h"
#include "capture/surroundings/surroundings.h"
#include "capture/surroundings/viewpoint.h"

#include <fcntl.h>
#include <stdatomic.h>

#define EMPTIED_BELOW (64 * KIB)

/* The OOM kills that came before the command, or that a report has explained since. */
struct oom_ledger {
    uint64_t own_group;   /* a hash of the folder of inquest's memory group */
    uint64_t other_group; /* and of the other one in which a process was last killed */
    _Atomic uint64_t in_own_group, in_other_group, on_machine;
};

static struct cgroup memory_group(struct viewpoint *view)
{
    return cgroup_find(&view->scratch, view->groups, view->own_mounts, "memory");
}

static uint64_t machine_oom_kills(struct arena *scratch)
{
    return kernel_number(kernel_file(scratch, AT_FDCWD, "/proc/vmstat"), "oom_kill ").value;
}

static void read_machine_and_group(struct viewpoint *view, struct memory *memory)
{
    struct slice machine = kernel_file(&view->scratch, AT_FDCWD, "/proc/meminfo");
    memory->total = kernel_number(machine, "MemTotal:");
    memory->available = kernel_number(machine, "MemAvailable:");
    memory->swap_total = kernel_number(machine, "SwapTotal:");
    memory->swap_free = kernel_number(machine, "SwapFree:");
    cgroup_read_memory(memory_group(view), memory);
}

static void read_process(const struct viewpoint *view, struct memory *memory)
{
    memory->virtual_size = kernel_number(view->status, "VmSize:");
    /* Soon after an OOM kill the kernel empties the victim, and its figures then say nothing. */
    if (kernel_number(view->status, "RssAnon:").value < EMPTIED_BELOW && memory->oom_killed)
        return;
    memory->resident = kernel_number(view->status, "VmRSS:");
    memory->resident_peak = kernel_number(view->status, "VmHWM:");
}

void memory_capture(struct viewpoint *view)
{
    struct memory *memory = &view->report->surroundings.memory;
    if (memory->oom_killed)
        return; /* the figures from the moment of the kill are the better ones */
    read_machine_and_group(view, memory);
    read_process(view, memory);
}

struct oom_baseline oom_baseline_take(void)
{
    AUTO_VIEWPOINT struct viewpoint view = viewpoint_open(NULL, 0);
    struct cgroup group = memory_group(&view);
    struct oom_ledger *ledger = shared_new(struct oom_ledger);
    ledger->own_group = hash_string(HASH_START, group.folder);
    ledger->in_own_group = cgroup_oom_kills(group).value;
    ledger->on_machine = machine_oom_kills(&view.scratch);
    return (struct oom_baseline){ledger};
}

static bool claim_one(_Atomic uint64_t *explained, uint64_t kills)
{
    for (uint64_t seen = *explained; seen < kills;)
        if (atomic_compare_exchange_weak(explained, &seen, seen + 1))
            return true;
    return false;
}

/* The kernel counts a kill before it sends the signal, so the count is never behind. */
static bool claim_oom_kill(struct viewpoint *view, struct oom_ledger *ledger)
{
    struct cgroup group = memory_group(view);
    struct number kills = cgroup_oom_kills(group);
    if (kills.known && kills.value == 0)
        return false;
    bool on_machine = claim_one(&ledger->on_machine, machine_oom_kills(&view->scratch));
    if (!kills.known)
        return on_machine;
    uint64_t name = hash_string(HASH_START, group.folder);
    if (name == ledger->own_group)
        return claim_one(&ledger->in_own_group, kills.value);
    /* Another group's count may be from before the run, and the machine's from other groups. */
    if (EXCHANGE(ledger->other_group, name) != name)
        ledger->in_other_group = 0;
    return on_machine && claim_one(&ledger->in_other_group, kills.value);
}

/*
 * The most that the kernel can have taken back from a victim so far. It leaves the page tables,
 * which have an entry for each page that there was.
 */
static uint64_t most_reclaimed(const struct viewpoint *view)
{
    uint64_t entries = kernel_number(view->status, "VmPTE:").value / sizeof(uint64_t);
    uint64_t once_mapped = entries * (uint64_t)getpagesize();
    return once_mapped - MIN(once_mapped, kernel_number(view->status, "VmRSS:").value);
}

/*
 * A victim keeps its group near the limit, if what has been taken back from it is counted. With
 * room there and on the machine, the kill that was counted is an earlier one, of a process that
 * inquest did not watch.
 */
static bool had_room(const struct memory *memory, uint64_t reclaimed)
{
    return memory->group_limit_hit && memory->resident.known && memory->limit.known &&
           memory->usage.known && memory->usage.value + reclaimed < memory->limit.value / 2 &&
           memory->available.value > memory->total.value / 10 + reclaimed;
}

void surroundings_capture_oom(struct report *report, pid_t tid, const struct oom_baseline *baseline)
{
    AUTO_VIEWPOINT struct viewpoint view = viewpoint_open(report, tid);
    if (!claim_oom_kill(&view, baseline->ledger))
        return;
    struct memory *memory = &report->surroundings.memory;
    memory->oom_killed = true;
    memory->group_limit_hit = cgroup_ran_out(memory_group(&view));
    read_machine_and_group(&view, memory);
    if (tid)
        read_process(&view, memory);
    if (had_room(memory, most_reclaimed(&view))) {
        debug("oom", "the kill that was counted is another's: process %d had room", tid);
        *memory = (struct memory){0};
    }
}
