#include "capture/peers.h"

#include "base/cstring.h"
#include "base/maps_line.h"

#include <fcntl.h>
#include <inttypes.h>

enum { RELATIVE_LIMIT = 128 };

struct open_end {
    pid_t pid;
    int descriptor;
};
typedef VECTOR(struct open_end) end_list;

enum pipe_end pipe_end_of(pid_t id, int descriptor)
{
    AUTO_ARENA struct arena scratch = {0};
    int flags = proc_open_flags(proc_read(&scratch, id, "fdinfo/%d", descriptor));
    return (flags & O_ACCMODE) == O_RDONLY ? END_READING : END_WRITING;
}

static void list_ends_of(struct open_ends *ends, pid_t pid)
{
    AUTO_ARENA struct arena scratch = {0};
    number_list descriptors = proc_list(&scratch, "/proc/%d/fd", pid);
    vector_for_each (descriptor, &descriptors) {
        const char *link = proc_link(&scratch, pid, "fd/%d", *descriptor);
        if (!string_starts_with_any(link, "pipe:", "socket:"))
            continue;
        struct map_entry *entry = map_insert_text(&ends->by_link, slice_of(link), NULL);
        if (!entry->pointer)
            entry->pointer = arena_new(&ends->arena, end_list);
        *vector_push(&ends->arena, (end_list *)entry->pointer) =
            (struct open_end){pid, *descriptor};
    }
}

number_list open_ends_find(struct open_ends *ends, const char *link, enum pipe_end end)
{
    if (!EXCHANGE(ends->listed, true)) {
        number_list everyone = proc_list(&ends->arena, "/proc");
        vector_for_each (pid, &everyone)
            if (*pid != getpid())
                list_ends_of(ends, *pid);
    }
    number_list pids = {0};
    const struct map_entry *entry = map_find_text(&ends->by_link, slice_of(link));
    if (!entry)
        return pids;
    vector_for_each (open, (const end_list *)entry->pointer) {
        if (pids.count > 0 && *vector_last(&pids) == open->pid)
            continue;
        if (end == END_EITHER || pipe_end_of(open->pid, open->descriptor) == end)
            vector_append(&ends->arena, &pids, open->pid);
    }
    return pids;
}

void open_ends_free(struct open_ends *ends)
{
    map_free(&ends->by_link);
    arena_free(&ends->arena);
}

static bool take_shared_mapping(struct slice *maps, struct maps_line *mapping)
{
    for (struct slice line; slice_take_field(maps, '\n', &line);)
        if (maps_line_parse(line, mapping) && mapping->permissions[3] == 's')
            return true;
    return false;
}

static bool has_mapped(pid_t pid, const struct maps_line *wanted)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice maps = proc_read(&scratch, pid, "maps");
    for (struct maps_line mapping; take_shared_mapping(&maps, &mapping);)
        if (mapping.inode == wanted->inode && mapping.device == wanted->device)
            return true;
    return false;
}

static number_list list_relatives(struct arena *arena, pid_t pid)
{
    struct proc_stat stat = {0};
    proc_read_stat(pid, &stat);
    number_list relatives = proc_list_children(arena, pid);
    number_list siblings = proc_list_children(arena, stat.parent);
    *vector_insert(arena, &relatives, 0) = stat.parent;
    vector_for_each (sibling, &siblings)
        if (*sibling != pid)
            vector_append(arena, &relatives, *sibling);
    relatives.count = MIN(relatives.count, RELATIVE_LIMIT);
    return relatives;
}

bool shared_word_find(struct arena *arena, pid_t pid, uint64_t address, struct shared_word *word)
{
    struct slice maps = proc_read(arena, pid, "maps");
    struct maps_line mapping;
    do {
        if (!take_shared_mapping(&maps, &mapping))
            return false;
    } while (address < mapping.start || address >= mapping.end);

    *word = (struct shared_word){.key = arena_format(arena, "memory:%jx:%" PRIu64 "+%" PRIu64,
                                                     (uintmax_t)mapping.device, mapping.inode,
                                                     address - mapping.start + mapping.offset)};
    number_list relatives = list_relatives(arena, pid);
    vector_for_each (relative, &relatives)
        if (has_mapped(*relative, &mapping))
            vector_append(arena, &word->relatives, *relative);
    return true;
}
