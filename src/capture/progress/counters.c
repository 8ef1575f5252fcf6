#include "capture/progress/counters.h"

#include "base/clock.h"
#include "base/hash.h"
#include "target/proc.h"

#include <signal.h>
#include <time.h>

enum { FAMILY_LIMIT = 256, WORKING_PERCENT = 2, MS_US = 1000, US_NS = 1000 };

static int64_t bytes_moved(struct slice io)
{
    return (int64_t)(proc_number(io, "rchar:") + proc_number(io, "wchar:"));
}

struct thread_counters counters_of_thread(pid_t pid, pid_t thread)
{
    AUTO_ARENA struct arena scratch = {0};
    struct proc_stat stat;
    if (!proc_read_stat(thread, &stat) || stat.state == 'Z')
        return (struct thread_counters){0};
    struct slice status = proc_read(&scratch, pid, "task/%d/status", thread);
    return (struct thread_counters){
        .alive = true,
        .runnable = stat.state == 'R' || stat.state == 't',
        .cpu_ms = (int64_t)stat.cpu_ticks * SECOND_MS / sysconf(_SC_CLK_TCK),
        .sleeps = (int64_t)proc_number(status, "voluntary_ctxt_switches:"),
        .bytes = bytes_moved(proc_read(&scratch, pid, "task/%d/io", thread)),
        .page_faults = (int64_t)stat.page_faults,
    };
}

uint64_t counters_of_children(pid_t pid)
{
    AUTO_ARENA struct arena scratch = {0};
    struct proc_stat stat = {0};
    proc_read_stat(pid, &stat);
    uint64_t hash = hash_number(HASH_START, stat.children_page_faults);
    number_list children = proc_list_children(&scratch, pid);
    vector_for_each (child, &children)
        hash = hash_number(hash, (uint64_t)*child);
    return hash;
}

static int64_t cpu_us_of_process(pid_t pid)
{
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return 0;
    return used.tv_sec * SECOND_MS * MS_US + used.tv_nsec / US_NS;
}

struct family_counters counters_of_family(pid_t pid)
{
    AUTO_ARENA struct arena scratch = {0};
    struct family_counters counters = {.members = HASH_START};
    number_list family = {0};
    vector_append(&scratch, &family, pid);
    for (size_t i = 0; i < MIN(family.count, FAMILY_LIMIT); i++) {
        pid_t member = family.items[i];
        struct proc_stat stat;
        if (!proc_read_stat(member, &stat))
            continue;
        counters.members = hash_number(counters.members, (uint64_t)member);
        counters.runnable |= stat.state == 'R';
        counters.cpu_us += cpu_us_of_process(member);
        counters.bytes += bytes_moved(proc_read(&scratch, member, "io"));
        number_list children = proc_list_children(&scratch, member);
        vector_for_each (child, &children)
            vector_append(&scratch, &family, *child);
    }
    return counters;
}

/* One that wants a CPU all the while is at work, however little it gets. */
bool family_has_worked(const struct family_counters *before, const struct family_counters *after,
                       int64_t elapsed_ms)
{
    return before->members != after->members || before->bytes != after->bytes ||
           (before->runnable && after->runnable) ||
           (after->cpu_us - before->cpu_us) * 100 >= elapsed_ms * MS_US * WORKING_PERCENT;
}

bool process_handles_signals(pid_t pid)
{
    uint64_t requests =
        signal_bit(SIGTERM) | signal_bit(SIGHUP) | signal_bit(SIGUSR1) | signal_bit(SIGUSR2);
    struct proc_status status;
    return proc_read_status(pid, &status) && (status.caught & requests);
}
