#include "target/core.h"

#include "base/file.h"
#include "target/core_memory.h"
#include "target/core_notes.h"
#include "target/libc.h"
#include "target/link_map.h"
#include "target/proc.h"

#include <elf.h>
#include <limits.h>
#include <sys/stat.h>

enum { SEGMENT_LIMIT = 4 * 1000 * 1000, ARGUMENT_LIMIT = 4096 };

/* A core that is being opened. */
struct core {
    struct target *target;
    struct core_memory *memory;
    struct core_facts *facts;
    uint64_t file_size;
    struct core_notes notes;
    uint64_t notes_size;
    VECTOR(struct target_mapping) undumped; /* whose permissions are not known */
    struct arena arena;
};

static void core_free(struct core *core)
{
    arena_free(&core->arena);
}

static bool read_header(struct core *core, Elf64_Ehdr *header, struct error *error)
{
    if (!file_read_at(core->memory->descriptor, header, sizeof *header, 0))
        return error_set(error, "not a core file, or one that is cut off within its header");
    core->target->cpu = core_header_cpu(header, error);
    return core->target->cpu != NULL;
}

/* A count that does not fit the header is in the first section header. */
static size_t segment_count(const struct core *core, const Elf64_Ehdr *header)
{
    Elf64_Shdr first;
    if (header->e_phnum == PN_XNUM &&
        file_read_at(core->memory->descriptor, &first, sizeof first, header->e_shoff))
        return MIN(first.sh_info, SEGMENT_LIMIT);
    return header->e_phnum;
}

static void add_notes(struct core *core, const Elf64_Phdr *segment)
{
    uint64_t present = core->file_size - MIN(segment->p_offset, core->file_size);
    size_t size = MIN(MIN(segment->p_filesz, present), CORE_NOTES_LIMIT - core->notes_size);
    void *bytes = arena_array(&core->arena, size, 1);
    core->notes_size += size;
    if (file_read_at(core->memory->descriptor, bytes, size, segment->p_offset))
        core_notes_parse(cursor_over(bytes, size), core->target->cpu, &core->arena, &core->notes);
}

static void add_memory(struct core *core, const Elf64_Phdr *segment)
{
    struct target *target = core->target;
    *vector_push(NULL, &target->mappings) = (struct target_mapping){
        .start = segment->p_vaddr,
        .end = segment->p_vaddr + segment->p_memsz,
        .path = "",
        .readable = segment->p_flags & PF_R,
        .writable = segment->p_flags & PF_W,
        .executable = segment->p_flags & PF_X,
    };
    if (segment->p_filesz > 0)
        *vector_push(&target->arena, &core->memory->segments) =
            (struct core_segment){segment->p_vaddr, segment->p_filesz, segment->p_offset};
}

static int compare_segments(const void *a, const void *b)
{
    return COMPARE(((const struct core_segment *)a)->start,
                   ((const struct core_segment *)b)->start);
}

static void read_segments(struct core *core, const Elf64_Ehdr *header)
{
    Elf64_Phdr segment;
    size_t count = segment_count(core, header);
    for (size_t i = 0; i < count && file_read_at(core->memory->descriptor, &segment, sizeof segment,
                                                 header->e_phoff + i * sizeof segment);
         i++) {
        if (segment.p_type == PT_NOTE)
            add_notes(core, &segment);
        else if (segment.p_type == PT_LOAD)
            add_memory(core, &segment);
        if (segment.p_filesz > 0)
            core->facts->size = MAX(core->facts->size, segment.p_offset + segment.p_filesz);
    }
    core->facts->missing_size = core->facts->size - MIN(core->facts->size, core->file_size);
    vector_sort(&core->memory->segments, compare_segments);
}

static int compare_mappings(const void *a, const void *b)
{
    return COMPARE(((const struct target_mapping *)a)->start,
                   ((const struct target_mapping *)b)->start);
}

static void order_mappings(struct target *target)
{
    vector_sort(&target->mappings, compare_mappings);
    size_t kept = 0;
    vector_for_each (mapping, &target->mappings)
        if (mapping->start < mapping->end &&
            (kept == 0 || target->mappings.items[kept - 1].end <= mapping->start))
            target->mappings.items[kept++] = *mapping;
    target->mappings.count = kept;
}

static struct target_mapping *mapping_at(struct target *target, uint64_t address)
{
    const struct target_mapping *mapping = target_mapping_at(target, address);
    return mapping ? &target->mappings.items[mapping - target->mappings.items] : NULL;
}

/* gcore writes no segment for a file's unchanged pages: until more is known, they may be code. */
static void name_mappings(struct core *core)
{
    struct target *target = core->target;
    order_mappings(target);
    vector_for_each (file, &core->notes.files) {
        struct target_mapping *mapping = mapping_at(target, file->start);
        if (!mapping) {
            mapping = vector_push(&core->arena, &core->undumped);
            *mapping = (struct target_mapping){
                .start = file->start, .end = file->end, .readable = true, .executable = true};
        }
        struct slice path = slice_of(file->path);
        mapping->deleted = slice_drop_suffix(&path, " (deleted)");
        mapping->path = arena_slice(&target->arena, path);
        mapping->offset = file->offset;
    }
    vector_for_each (mapping, &core->undumped)
        vector_append(NULL, &target->mappings, *mapping);
    order_mappings(target);

    struct target_mapping *vdso = mapping_at(target, auxv_value(core->notes.auxv, AT_SYSINFO_EHDR));
    struct target_mapping *stack = mapping_at(target, auxv_value(core->notes.auxv, AT_RANDOM));
    if (vdso)
        vdso->path = "[vdso]";
    if (stack)
        stack->path = "[stack]";
}

static void find_modules(struct core *core)
{
    struct target *target = core->target;
    target_find_modules(target);
    if (core->notes.files.count == 0)
        link_map_add_modules(target, core->notes.auxv);
    target_set_program(target, auxv_value(core->notes.auxv, AT_ENTRY));
    core->facts->unchecked = core->memory->unchecked || core->notes.files.count == 0;
    core->memory->modules_known = true;
    target_forget_memory(target);

    vector_for_each (undumped, &core->undumped) {
        struct target_mapping *mapping = mapping_at(target, undumped->start);
        if (mapping)
            mapping->executable =
                mapping->module &&
                target_module_has_code_in(mapping->module, mapping->start, mapping->end);
    }
}

/* gcore writes the ids of its own pid namespace, which may not be those that locks hold. */
static void add_threads(struct core *core)
{
    struct target *target = core->target;
    vector_for_each (noted, &core->notes.threads) {
        struct target_thread thread = {.id = noted->id};
        target_read_regset(target, noted->regset, noted->extra, &thread);
        thread.inner_id = target_descriptor_thread_id(target, thread.thread_pointer) ?: thread.id;
        if (thread.id == target->pid) {
            target->inner_pid = thread.inner_id;
            /* A core has no other thread's name. */
            memcpy(thread.name, core->notes.name.data,
                   MIN(core->notes.name.size, sizeof thread.name - 1));
        }
        target_add_thread(target, &thread);
    }
}

/* The note has only the start of the command; the C library may remember where argc lies. */
static string_list read_command(struct core *core)
{
    struct target *target = core->target;
    string_list words = {0};
    uint64_t start = target_stack_start(target);
    uint64_t count = target_u64(target, start);
    for (uint64_t i = 1; i <= count && count <= ARGUMENT_LIMIT; i++) {
        const char *word = target_string(target, target_u64(target, start + i * sizeof start),
                                         PATH_MAX, &target->arena);
        if (word)
            vector_append(&target->arena, &words, word);
    }
    if (count > 0 && words.count == count)
        return words;
    words.count = 0;
    for (struct slice rest = core->notes.command, word; (word = slice_take_word(&rest)).size;)
        vector_append(&target->arena, &words, arena_slice(&target->arena, word));
    return words;
}

struct target *core_open(struct module_set *files, int descriptor, struct core_facts *facts,
                         struct error *error)
{
    struct stat status;
    struct core_memory *memory = core_memory_new(descriptor);
    AUTO_TARGET struct target *target = target_new(&memory->source, files);
    AUTO(core_free) struct core core = {.target = target, .memory = memory, .facts = facts};
    core.file_size = fstat(descriptor, &status) == 0 ? (uint64_t)status.st_size : 0;
    core.notes.name = SLICE("");
    *facts = (struct core_facts){0};
    Elf64_Ehdr header;
    if (!read_header(&core, &header, error))
        return NULL;
    read_segments(&core, &header);
    if (core.notes.threads.count == 0) {
        error_set(error, "the core file %s",
                  facts->missing_size || !facts->size
                      ? "is cut off before the registers of its first thread"
                      : "has no threads");
        return NULL;
    }

    target->pid = target->inner_pid = core.notes.pid ?: core.notes.threads.items[0].id;
    target->forked = core.notes.flags & PROC_FORKED_WITHOUT_EXEC;
    name_mappings(&core);
    find_modules(&core);
    add_threads(&core);
    facts->parent_pid = core.notes.parent_pid;
    facts->uid = core.notes.uid;
    facts->gid = core.notes.gid;
    facts->name = arena_slice(&target->arena, core.notes.name);
    facts->command = read_command(&core);
    facts->by_debugger = core.notes.by_debugger;
    facts->signal = core_notes_signal(&core.notes, target->cpu);
    return TAKE(target);
}
