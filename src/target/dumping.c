#include "target/dumping.h"

#include "base/file.h"
#include "target/core_notes.h"
#include "target/proc.h"
#include "target/source.h"

static bool read_exactly(int core, size_t size, struct buffer *head, struct error *error)
{
    if (size <= head->size || (file_read_rest(core, size - head->size, head) && head->size == size))
        return true;
    return error_set(error, "the core ends before its threads' registers");
}

/* The kernel writes the header, the table of segments with the notes' first, and then the notes. */
static bool read_notes(int core, const struct cpu *cpu, struct buffer *head, struct cursor *notes,
                       struct error *error)
{
    struct {
        Elf64_Ehdr header;
        Elf64_Phdr first;
    } start;
    if (!read_exactly(core, sizeof start, head, error))
        return false;
    memcpy(&start, head->data, sizeof start);
    const struct cpu *found = core_header_cpu(&start.header, error);
    if (!found)
        return false;
    uint64_t offset = start.first.p_offset, size = start.first.p_filesz;
    if (found != cpu || start.first.p_type != PT_NOTE || offset > CORE_NOTES_LIMIT ||
        size > CORE_NOTES_LIMIT)
        return error_set(error, "the core does not begin as this kernel's do");
    if (!read_exactly(core, offset + size, head, error))
        return false;
    *notes = cursor_over(head->data + offset, size);
    return true;
}

/* A core has the ids of the process's own pid namespace. */
static void index_by_inner_id(struct map *ids, pid_t pid)
{
    AUTO_ARENA struct arena scratch = {0};
    number_list threads = proc_list(&scratch, "/proc/%d/task", pid);
    vector_for_each (id, &threads)
        map_insert(ids, (uint64_t)proc_inner_id(*id), NULL)->index = (size_t)*id;
}

static pid_t outer_id(const struct map *ids, pid_t inner_id)
{
    const struct map_entry *entry = map_find(ids, (uint64_t)inner_id);
    return entry ? (pid_t)entry->index : inner_id;
}

static void add_thread(struct target *target, pid_t id, const struct core_thread *noted)
{
    struct target_thread thread = {.id = id, .inner_id = noted->id};
    target_read_regset(target, noted->regset, noted->extra, &thread);
    struct proc_stat stat;
    if (proc_read_stat(id, &stat))
        memcpy(thread.name, stat.name, sizeof thread.name);
    target_add_thread(target, &thread);
}

bool dumping_read_threads(struct target *target, int core, struct target_signal *signal,
                          struct error *error)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_BUFFER struct buffer head = {0};
    struct cursor bytes;
    struct core_notes notes = {0};
    if (!read_notes(core, target->cpu, &head, &bytes, error))
        return false;
    core_notes_parse(bytes, target->cpu, &scratch, &notes);
    if (notes.threads.count == 0 || notes.pid != target->inner_pid)
        return error_set(error, "the core is another process's");

    AUTO(map_free) struct map ids = {0};
    index_by_inner_id(&ids, target->pid);
    vector_for_each (noted, &notes.threads)
        add_thread(target, outer_id(&ids, noted->id), noted);
    target_set_program(target, auxv_value(notes.auxv, AT_ENTRY));
    *signal = core_notes_signal(&notes, target->cpu);
    signal->thread = outer_id(&ids, signal->thread);
    return true;
}
