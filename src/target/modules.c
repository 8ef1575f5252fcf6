/* Finds a target's modules by the ELF headers in its memory, and ties each to its file. */
#include "base/cstring.h"
#include "base/cursor.h"
#include "base/memory.h"
#include "base/text.h"
#include "target/source.h"

#include <elf.h>

enum { SEGMENT_LIMIT = 64, NOTES_LIMIT = 1024, BUILD_ID_NOTE_LIMIT = 48, IMAGE_LIMIT = 1024 * MIB };

#define VDSO "[vdso]"

struct headers {
    Elf64_Ehdr file;
    Elf64_Phdr segments[SEGMENT_LIMIT];
    uint64_t first, last; /* the addresses that the loaded segments span, as linked */
};

#define segments_for_each(segment, headers)                                                        \
    for (const Elf64_Phdr *segment = (headers)->segments;                                          \
         segment < (headers)->segments + (headers)->file.e_phnum; segment++)

static bool headers_parse(struct cursor bytes, struct headers *headers)
{
    cursor_read(&bytes, &headers->file, sizeof headers->file);
    if (memcmp(headers->file.e_ident, ELFMAG, SELFMAG) != 0 ||
        headers->file.e_ident[EI_CLASS] != ELFCLASS64 || headers->file.e_phnum > SEGMENT_LIMIT)
        return false;
    cursor_seek(&bytes, headers->file.e_phoff);
    cursor_read(&bytes, headers->segments, headers->file.e_phnum * sizeof(Elf64_Phdr));

    headers->first = UINT64_MAX;
    headers->last = 0;
    segments_for_each (segment, headers) {
        if (segment->p_type != PT_LOAD)
            continue;
        headers->first = MIN(headers->first, segment->p_vaddr & -(uint64_t)TARGET_PAGE_SIZE);
        headers->last = MAX(headers->last, segment->p_vaddr + segment->p_memsz);
    }
    return !bytes.failed && headers->first < headers->last;
}

static bool headers_from_memory(struct target *target, uint64_t address, struct headers *headers)
{
    uint8_t page[TARGET_PAGE_SIZE];
    return target_read(target, address, page, sizeof page) &&
           headers_parse(cursor_over(page, sizeof page), headers);
}

static bool headers_from_file(const struct module *file, struct headers *headers)
{
    size_t size = 0;
    const char *bytes = file ? elf_rawfile(module_elf(file), &size) : NULL;
    return bytes && headers_parse(cursor_over(bytes, size), headers);
}

static bool headers_match(const struct headers *a, const struct headers *b)
{
    return a->file.e_phnum == b->file.e_phnum &&
           memcmp(a->segments, b->segments, a->file.e_phnum * sizeof *a->segments) == 0;
}

static const char *find_build_id(struct cursor notes, struct arena *arena)
{
    for (Elf64_Nhdr note; cursor_read(&notes, &note, sizeof note);) {
        const char *owner = cursor_take(&notes, roundup((uint64_t)note.n_namesz, 4));
        const void *id = cursor_take(&notes, roundup((uint64_t)note.n_descsz, 4));
        if (!id || note.n_type != NT_GNU_BUILD_ID || note.n_namesz != sizeof ELF_NOTE_GNU ||
            memcmp(owner, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) != 0)
            continue;
        AUTO_BUFFER struct buffer hex = {0};
        text_add_hex(&hex, id, note.n_descsz);
        return arena_string(arena, hex.data);
    }
    return NULL;
}

static const char *read_build_id(struct target *target, const struct headers *headers,
                                 uint64_t bias)
{
    const char *build_id = NULL;
    segments_for_each (segment, headers) {
        uint8_t notes[NOTES_LIMIT];
        /* The linker of Go 1.26 puts the id just past the end of its segment of notes. */
        size_t size = MIN(segment->p_filesz + BUILD_ID_NOTE_LIMIT, sizeof notes);
        if (!build_id && segment->p_type == PT_NOTE &&
            target_read(target, segment->p_vaddr + bias, notes, size))
            build_id = find_build_id(cursor_over(notes, size), &target->arena);
    }
    return build_id;
}

struct module *target_copy_module(struct target *target, const struct target_module *module)
{
    struct headers headers;
    if (!headers_from_memory(target, module->start, &headers))
        return NULL;
    uint64_t size = TARGET_PAGE_SIZE;
    segments_for_each (segment, &headers)
        if (segment->p_type == PT_LOAD)
            size = MAX(size,
                       MIN(segment->p_offset, IMAGE_LIMIT) + MIN(segment->p_filesz, IMAGE_LIMIT));
    if (size >= IMAGE_LIMIT)
        return NULL;

    AUTO_FREE char *image = xcalloc(1, size);
    segments_for_each (segment, &headers)
        if (segment->p_type == PT_LOAD &&
            !target_read(target, segment->p_vaddr + module->bias, image + segment->p_offset,
                         segment->p_filesz))
            return NULL;
    /* The section headers are not loaded. */
    headers.file.e_shoff = headers.file.e_shnum = headers.file.e_shstrndx = 0;
    memcpy(image, &headers.file, sizeof headers.file);
    return module_set_add(target->files, module_open_memory(image, size, module->path, NULL));
}

/* The kernel maps the whole of the vDSO's file, section headers and all. */
static struct module *open_vdso(struct target *target, const struct target_mapping *mapping)
{
    AUTO_ARENA struct arena scratch = {0};
    size_t size = mapping->end - mapping->start;
    const char *image = target_text(target, mapping->start, size, &scratch);
    return image ? module_set_add(target->files, module_open_memory(image, size, VDSO, NULL))
                 : NULL;
}

static void place_module(struct target_module *module, const struct headers *headers)
{
    module->bias = module->start - headers->first;
    module->end = roundup(headers->last + module->bias, TARGET_PAGE_SIZE);
}

static struct target_module *new_module(struct target *target, const char *path, uint64_t start)
{
    struct target_module *module = arena_new(&target->arena, struct target_module);
    module->path = arena_string(&target->arena, path);
    module->name = path_basename(module->path);
    module->start = start;
    return module;
}

/* The last of the mappings from `first` on that load the same file. */
static const struct target_mapping *last_of_file(const struct target *target,
                                                 const struct target_mapping *first, bool *has_code)
{
    const struct target_mapping *last = first, *end = vector_last(&target->mappings) + 1;
    *has_code = false;
    for (const struct target_mapping *next = first; next < end; next++) {
        if (string_equals(next->path, first->path) && next->offset >= last->offset)
            last = next;
        else if (next->path[0] || next->readable) /* a loader may leave holes between segments */
            break;
        *has_code |= next->executable;
    }
    return last;
}

/*
 * A backtrace library maps a module's file flat, to read it, and perhaps right next to the real
 * one.
 */
static bool is_loaded_as_described(const struct target *target, const struct target_mapping *first,
                                   const struct headers *headers)
{
    segments_for_each (segment, headers) {
        if (segment->p_type != PT_LOAD || segment->p_filesz == 0)
            continue;
        uint64_t address = segment->p_vaddr - headers->first + first->start;
        const struct target_mapping *mapping = target_mapping_at(target, address);
        if (!mapping || (mapping == first && (segment->p_flags & PF_W) && !first->writable) ||
            (mapping->path[0] == '/' &&
             mapping->offset + address - mapping->start != segment->p_offset))
            return false;
    }
    return true;
}

static struct module *open_file(struct target *target, const struct target_module *module,
                                const struct target_mapping *first)
{
    return string_equals(first->path, VDSO) ? open_vdso(target, first)
                                            : target->source->open_file(target, module, first);
}

static struct target_module *load_with_headers(struct target *target,
                                               const struct target_mapping *first,
                                               const struct headers *loaded)
{
    if (!is_loaded_as_described(target, first, loaded))
        return NULL;
    struct target_module *module = new_module(target, first->path, first->start);
    place_module(module, loaded);
    module->build_id = read_build_id(target, loaded, module->bias);
    module->file = open_file(target, module, first);
    struct headers stored;
    if (!module->build_id && headers_from_file(module->file, &stored) &&
        !headers_match(loaded, &stored))
        module_set_reject(target->files, TAKE(module->file));
    return module;
}

/* A core may lack a module's first page. The file's headers then stand in for it, unchecked. */
static struct target_module *load_without_headers(struct target *target,
                                                  const struct target_mapping *first,
                                                  const struct target_mapping *last)
{
    struct target_module *module = new_module(target, first->path, first->start);
    module->end = last->end;
    module->file = open_file(target, module, first);
    struct headers stored;
    if (!headers_from_file(module->file, &stored))
        return module;
    place_module(module, &stored);
    if (!is_loaded_as_described(target, first, &stored)) {
        module_set_reject(target->files, TAKE(module->file));
        module->end = last->end;
    }
    return module;
}

static struct target_module *load_module(struct target *target, const struct target_mapping *first)
{
    bool has_code;
    const struct target_mapping *last = last_of_file(target, first, &has_code);
    struct target_module *module = NULL;
    struct headers headers;
    if (has_code && headers_from_memory(target, first->start, &headers))
        module = load_with_headers(target, first, &headers);
    else if (has_code && last != first && target_u64(target, first->start) == 0 &&
             !string_ends_with(first->path, ".dll")) /* .NET maps its assemblies the same way */
        module = load_without_headers(target, first, last);
    if (module)
        vector_append(&target->arena, &target->modules, module);
    return module;
}

static struct target_module *known_module(const struct target *target,
                                          const struct target_mapping *first)
{
    vector_for_each (module, &target->modules)
        if ((*module)->start == first->start && string_equals((*module)->path, first->path))
            return *module;
    return NULL;
}

/* Whether a segment with all these flags overlaps [start, end); true without the file to say. */
static bool has_segment_in(const struct target_module *module, uint32_t flags, uint64_t start,
                           uint64_t end)
{
    struct headers headers;
    if (!headers_from_file(module->file, &headers))
        return true;
    segments_for_each (segment, &headers)
        if (segment->p_type == PT_LOAD && (segment->p_flags & flags) == flags &&
            segment->p_vaddr + module->bias < end &&
            segment->p_vaddr + segment->p_memsz + module->bias > start)
            return true;
    return false;
}

/* The kernel leaves the gaps between a file's segments empty, and later maps other things there. */
static bool is_part_of(const struct target_module *module, const struct target_mapping *mapping)
{
    return module && mapping->start < module->end &&
           (string_equals(mapping->path, module->path) ||
            has_segment_in(module, 0, mapping->start, mapping->end));
}

void target_find_modules(struct target *target)
{
    struct target_module *last = NULL, *furthest = NULL; /* `last` may lie in a gap of the other */
    vector_for_each (mapping, &target->mappings) {
        struct target_module *module = is_part_of(last, mapping)       ? last
                                       : is_part_of(furthest, mapping) ? furthest
                                                                       : NULL;
        if (!module && mapping->offset == 0 && mapping->readable && !mapping->shared &&
            (mapping->path[0] == '/' || string_equals(mapping->path, VDSO)))
            module = known_module(target, mapping) ?: load_module(target, mapping);
        mapping->module = module;
        last = module ?: last;
        if (module && (!furthest || module->end > furthest->end))
            furthest = module;
    }
}

void target_add_module(struct target *target, const char *path, struct module *file, uint64_t bias)
{
    struct headers headers;
    if (!headers_from_file(file, &headers))
        return;
    struct target_module *module = new_module(target, path, headers.first + bias);
    module->file = file;
    place_module(module, &headers);
    vector_append(&target->arena, &target->modules, module);
    vector_for_each (mapping, &target->mappings) {
        if (mapping->end > module->start && mapping->start < module->end) {
            mapping->module = module;
            mapping->path = module->path;
        }
    }
    target_forget_memory(target); /* pages that a core lacks can now be read from the file */
}

bool target_module_has_code_in(const struct target_module *module, uint64_t start, uint64_t end)
{
    return has_segment_in(module, PF_X, start, end);
}

void target_set_program(struct target *target, uint64_t address)
{
    struct target_module *program = target_module_at(target, address);
    vector_for_each (module, &target->modules)
        if (*module == program)
            *module = EXCHANGE(target->modules.items[0], program);
}
