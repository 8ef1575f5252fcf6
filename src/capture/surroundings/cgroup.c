#include "capture/surroundings/cgroup.h"

#include "capture/surroundings/kernel_files.h"

#include <fcntl.h>

static const struct memory_files {
    const char *limit, *usage, *peak, *events;
    const char *held[8]; /* lines of memory.stat; shared memory counts among the anonymous */
} version_1_files = {"memory.limit_in_bytes",
                     "memory.usage_in_bytes",
                     "memory.max_usage_in_bytes",
                     "memory.oom_control",
                     {"total_active_anon ", "total_inactive_anon ", "total_unevictable "}},
  version_2_files = {"memory.max",
                     "memory.current",
                     "memory.peak",
                     "memory.events",
                     {"active_anon ", "inactive_anon ", "unevictable ", "kernel_stack ",
                      "pagetables ", "slab_unreclaimable ", "sock "}};

static const struct memory_files *memory_files_of(struct cgroup group)
{
    return group.unified ? &version_2_files : &version_1_files;
}

static bool list_has(struct slice list, const char *wanted)
{
    for (struct slice item; slice_take_field(&list, ',', &item);)
        if (slice_is(item, wanted))
            return true;
    return false;
}

/* Version 1 has lines such as "4:memory:/path". A controller that none names is in "0::/path". */
static struct slice version_1_path(struct slice groups, const char *controller)
{
    for (struct slice line, controllers; slice_take_field(&groups, '\n', &line);)
        if (slice_skip_past(&line, ":") && slice_take_until(&line, ":", &controllers) &&
            list_has(controllers, controller))
            return line;
    return SLICE("");
}

struct cgroup cgroup_find(struct arena *arena, struct slice groups, struct slice mounts,
                          const char *controller)
{
    struct slice own_hierarchy = version_1_path(groups, controller);
    struct cgroup group = {.unified = own_hierarchy.size == 0};
    const char *path =
        arena_slice(arena, group.unified ? proc_value(groups, "0::") : own_hierarchy);
    /* A group outside inquest's namespace is shown as "/../name". */
    if (path[0] != '/' || string_starts_with(path, "/.."))
        return group;

    for (struct mount mount; mount_take(arena, &mounts, &mount);) {
        bool serves = group.unified
                          ? slice_is(mount.type, "cgroup2")
                          : slice_is(mount.type, "cgroup") && list_has(mount.options, controller);
        const char *rest = serves ? path_below(path, mount.root) : NULL;
        if (rest) {
            group.folder = arena_format(arena, "%s%s", mount.point, rest);
            group.mount_size = strlen(mount.point);
        }
    }
    return group;
}

struct number cgroup_number(struct cgroup group, const char *file, const char *key)
{
    if (!group.folder)
        return (struct number){0};
    AUTO_ARENA struct arena scratch = {0};
    const char *path = arena_format(&scratch, "%s/%s", group.folder, file);
    return kernel_number(kernel_file(&scratch, AT_FDCWD, path), key);
}

struct cgroup cgroup_tightest(struct arena *arena, struct cgroup group, const char *file)
{
    struct cgroup tightest = group;
    uint64_t lowest = UINT64_MAX;
    while (group.folder) {
        struct number limit = cgroup_number(group, file, "");
        if (limit.known && limit.value < lowest) {
            lowest = limit.value;
            tightest = group;
        }
        struct slice parent = slice_between(group.folder, strrchr(group.folder, '/'));
        group.folder = parent.size >= group.mount_size ? arena_slice(arena, parent) : NULL;
    }
    return tightest;
}

struct cgroup cgroup_binding_memory(struct arena *arena, struct cgroup group)
{
    return cgroup_tightest(arena, group, memory_files_of(group)->limit);
}

struct number cgroup_memory_limit(struct cgroup group)
{
    return cgroup_number(group, memory_files_of(group)->limit, "");
}

uint64_t cgroup_memory_held(struct cgroup group)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice statistics =
        kernel_file(&scratch, AT_FDCWD, arena_format(&scratch, "%s/memory.stat", group.folder));
    uint64_t held = 0;
    for (const char *const *key = memory_files_of(group)->held; *key; key++)
        held += kernel_number(statistics, *key).value;
    return held;
}

void cgroup_read_memory(struct cgroup group, struct memory *memory)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct memory_files *files = memory_files_of(group);
    group = cgroup_binding_memory(&scratch, group);
    memory->limit = cgroup_memory_limit(group);
    memory->usage = cgroup_number(group, files->usage, "");
    memory->peak = cgroup_number(group, files->peak, "");
}

bool cgroup_ran_out(struct cgroup group)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct memory_files *files = memory_files_of(group);
    group = cgroup_binding_memory(&scratch, group);
    if (group.unified)
        return cgroup_number(group, files->events, "oom ").value > 0;
    /* Where swap is accounted for, its limit is tried first and takes the blame. */
    return cgroup_number(group, "memory.failcnt", "").value > 0 ||
           cgroup_number(group, "memory.memsw.failcnt", "").value > 0;
}

struct number cgroup_oom_kills(struct cgroup group)
{
    return cgroup_number(group, memory_files_of(group)->events, "oom_kill ");
}
