#include "capture/surroundings/gauge.h"

#include "capture/surroundings/kernel_files.h"

#include <fcntl.h>

static struct cgroup memory_group(struct arena *arena, struct slice membership)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice mounts = kernel_file(&scratch, AT_FDCWD, "/proc/self/mountinfo");
    struct cgroup group = cgroup_find(&scratch, membership, mounts, "memory");
    group.folder = arena_string(arena, group.folder);
    return group;
}

static struct number machine_number(const char *key)
{
    AUTO_ARENA struct arena scratch = {0};
    return kernel_number(kernel_file(&scratch, AT_FDCWD, "/proc/meminfo"), key);
}

static bool holds_inquest(struct cgroup group)
{
    AUTO_ARENA struct arena scratch = {0};
    struct cgroup own = memory_group(&scratch, proc_read(&scratch, getpid(), "cgroup"));
    return own.folder && path_below(own.folder, group.folder);
}

void gauge_aim(struct gauge *gauge, pid_t pid)
{
    struct gauge aimed = {0};
    aimed.membership = proc_read(&aimed.arena, pid, "cgroup");
    if (aimed.membership.size == 0) {
        gauge_free(&aimed);
        return;
    }
    if (slice_equals(aimed.membership, gauge->membership)) {
        aimed.own = gauge->own;
        aimed.own.folder = arena_string(&aimed.arena, gauge->own.folder);
    } else {
        aimed.own = memory_group(&aimed.arena, aimed.membership);
    }

    aimed.binding = cgroup_binding_memory(&aimed.arena, aimed.own);
    aimed.limit = cgroup_memory_limit(aimed.binding).value;
    if (aimed.limit && string_equals(aimed.binding.folder, gauge->binding.folder))
        aimed.holds_inquest = gauge->holds_inquest;
    else if (aimed.limit)
        aimed.holds_inquest = holds_inquest(aimed.binding);
    aimed.may_swap = aimed.limit && aimed.binding.unified && machine_number("SwapTotal:").value;
    gauge_free(gauge);
    *gauge = aimed;
}

void gauge_free(struct gauge *gauge)
{
    arena_free(&gauge->arena);
    *gauge = (struct gauge){0};
}

static void add_swap(struct cgroup group, struct reading *reading)
{
    uint64_t swapped = cgroup_number(group, "memory.swap.current", "").value;
    uint64_t room = machine_number("SwapFree:").value;
    struct number limit = cgroup_number(group, "memory.swap.max", "");
    reading->used += swapped;
    reading->room += limit.known ? MIN(room, limit.value - MIN(limit.value, swapped)) : room;
}

struct reading gauge_read(const struct gauge *gauge)
{
    uint64_t used = cgroup_memory_held(gauge->binding);
    struct reading reading = {used, gauge->limit - MIN(gauge->limit, used)};
    if (gauge->may_swap)
        add_swap(gauge->binding, &reading);
    return reading;
}
