/* The limits of which the process had used nearly all. */
#include "capture/surroundings/cgroup.h"
#include "capture/surroundings/kernel_files.h"
#include "capture/surroundings/viewpoint.h"

#include <fcntl.h>

enum { NEARLY_SPENT_PERCENT = 90 };

static bool is_nearly_spent(struct number used, struct number limit)
{
    return used.known && limit.known && limit.value > 0 &&
           100.0 * (double)used.value >= NEARLY_SPENT_PERCENT * (double)limit.value;
}

static bool add_if_nearly_spent(struct viewpoint *view, const char *name, struct number used,
                                struct number limit)
{
    if (!is_nearly_spent(used, limit))
        return false;
    *vector_push(&view->report->arena, &view->report->surroundings.limits) =
        (struct limit){.name = name, .used = used, .limit = limit};
    return true;
}

/* The limit is on their numbers: one that was opened before it was lowered takes no room. */
static void check_descriptors(struct viewpoint *view)
{
    struct number limit = kernel_number(view->limits, "Max open files");
    string_list descriptors = kernel_numbered(&view->scratch, view->proc, "fd");
    uint64_t used = 0;
    vector_for_each (descriptor, &descriptors)
        used += kernel_number(slice_of(*descriptor), "").value < limit.value;
    add_if_nearly_spent(view, "descriptors", KNOWN(used), limit);
}

static uint64_t count_threads_of_user(struct viewpoint *view, uint64_t user)
{
    uint64_t threads = 0;
    number_list processes = proc_list(&view->scratch, "/proc");
    vector_for_each (pid, &processes) {
        AUTO_ARENA struct arena scratch = {0};
        struct slice status = proc_read(&scratch, *pid, "status");
        if (kernel_number(status, "Uid:").value == user)
            threads += kernel_number(status, "Threads:").value;
    }
    return threads;
}

static void check_threads(struct viewpoint *view)
{
    struct cgroup group = cgroup_find(&view->scratch, view->groups, view->own_mounts, "pids");
    group = cgroup_tightest(&view->scratch, group, "pids.max");
    if (add_if_nearly_spent(view, "threads", cgroup_number(group, "pids.current", ""),
                            cgroup_number(group, "pids.max", "")))
        return;

    /*
     * RLIMIT_NPROC counts all threads of the user, unless that is root. Counting them is slow, so
     * first ask loadavg, "0.1 0.1 0.1 1/240 4021", whether the whole machine has that many.
     */
    struct number limit = kernel_number(view->limits, "Max processes");
    struct slice load = kernel_file(&view->scratch, AT_FDCWD, "/proc/loadavg");
    uint64_t user = kernel_number(view->status, "Uid:").value;
    if (user != 0 && is_nearly_spent(kernel_number(slice_after(load, "/"), ""), limit))
        add_if_nearly_spent(view, "threads", KNOWN(count_threads_of_user(view, user)), limit);
}

static void check_mappings(struct viewpoint *view)
{
    uint64_t mappings = 0;
    for (struct slice maps = view->maps; slice_skip_past(&maps, "\n");)
        mappings++;
    struct slice most = kernel_file(&view->scratch, AT_FDCWD, "/proc/sys/vm/max_map_count");
    add_if_nearly_spent(view, "mappings", KNOWN(mappings), kernel_number(most, ""));
}

static void check_shared_memory(struct viewpoint *view)
{
    struct filesystem shared = viewpoint_filesystem(view, "/dev/shm");
    add_if_nearly_spent(view, "/dev/shm", KNOWN(shared.size.value - shared.free.value),
                        shared.size);
}

void limits_capture(struct viewpoint *view)
{
    check_descriptors(view);
    check_threads(view);
    check_mappings(view);
    add_if_nearly_spent(view, "address space", kernel_number(view->status, "VmSize:"),
                        kernel_number(view->limits, "Max address space"));
    check_shared_memory(view);
}
