#include "symbols/elf/elf_file.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"
#include "symbols/elf/relocate.h"

#include <elfutils/libdwelf.h>
#include <sys/mman.h>
#include <sys/stat.h>

static void include_code(struct elf_file *file, uint64_t start, uint64_t size)
{
    if (size == 0)
        return;
    file->code.start = file->code.end ? MIN(file->code.start, start) : start;
    file->code.end = MAX(file->code.end, start + size);
}

static void read_sections(struct elf_file *file)
{
    size_t count = 0, names = 0;
    if (elf_getshdrnum(file->elf, &count) != 0 || elf_getshdrstrndx(file->elf, &names) != 0)
        count = 0;
    file->truncated = count == 0 && file->header.e_shoff != 0;

    for (size_t index = 0; index < count; index++) {
        struct elf_section *section = vector_push(&file->arena, &file->sections);
        const GElf_Shdr *header = gelf_getshdr(elf_getscn(file->elf, index), &section->header);
        section->name = (header ? elf_strptr(file->elf, names, header->sh_name) : NULL) ?: "";
        if (!header || header->sh_type == SHT_NULL)
            continue;
        if (header->sh_flags & SHF_EXECINSTR)
            include_code(file, header->sh_addr, header->sh_size);
        if (header->sh_type == SHT_NOBITS)
            continue;
        section->bytes = slice_head(slice_from(file->image, header->sh_offset), header->sh_size);
        file->truncated |= section->bytes.size < header->sh_size;
    }
}

static void read_segments(struct elf_file *file)
{
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(file->elf, index, &segment); index++) {
        if (segment.p_type != PT_LOAD)
            continue;
        vector_append(&file->arena, &file->segments, segment);
        if (file->sections.count == 0 && (segment.p_flags & PF_X))
            include_code(file, segment.p_vaddr, segment.p_memsz);
    }
}

static void read_build_id(struct elf_file *file)
{
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);
    if (size <= 0)
        return;
    AUTO_BUFFER struct buffer hex = {0};
    text_add_hex(&hex, id, (size_t)size);
    file->build_id = arena_slice(&file->arena, buffer_slice(&hex));
}

static bool read_headers(struct elf_file *file, const char *path, struct error *error)
{
    file->path = arena_string(&file->arena, path);
    if (!slice_starts_with(file->image, ELFMAG))
        return error_set(error, "%s: not an ELF file", path);
    elf_version(EV_CURRENT);
    file->elf = elf_memory((char *)file->image.data, file->image.size);
    if (!file->elf || !gelf_getehdr(file->elf, &file->header))
        return error_set(error, "%s: its ELF header is damaged or cut short", path);

    read_sections(file);
    read_segments(file);
    read_build_id(file);
    if (file->header.e_type == ET_REL)
        relocate_sections(file);
    return true;
}

static uint64_t identify(const struct stat *status)
{
    const uint64_t facts[] = {status->st_ino, (uint64_t)status->st_size,
                              (uint64_t)status->st_ctim.tv_sec, (uint64_t)status->st_ctim.tv_nsec};
    return hash_bytes(HASH_START, facts, sizeof facts);
}

struct elf_file *elf_file_map(int descriptor, const char *path, struct error *error)
{
    struct stat status;
    if (fstat(descriptor, &status) < 0) {
        error_set_errno(error, "%s", path);
        return NULL;
    }
    if (status.st_size == 0) {
        error_set(error, "%s: the file is empty", path);
        return NULL;
    }
    /* Writable, since relocation and libelf change what they are given. */
    size_t size = (size_t)status.st_size;
    void *image =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor, 0);
    if (image == MAP_FAILED) {
        error_set_errno(error, "%s", path);
        return NULL;
    }

    AUTO_ELF_FILE struct elf_file *file = heap_new(struct elf_file);
    file->image = (struct slice){image, size};
    file->mapped = true;
    file->owner = status.st_uid;
    file->modified_ms = timespec_ms(status.st_mtim);
    file->identity = identify(&status);
    return read_headers(file, path, error) ? TAKE(file) : NULL;
}

struct elf_file *elf_file_copy(struct slice image, const char *name, struct error *error)
{
    AUTO_ELF_FILE struct elf_file *file = heap_new(struct elf_file);
    char *copy = xmalloc(image.size + 1);
    file->image = (struct slice){copy, image.size};
    if (image.size > 0)
        memcpy(copy, image.data, image.size);
    return read_headers(file, name, error) ? TAKE(file) : NULL;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    if (file->mapped)
        munmap((void *)file->image.data, file->image.size);
    else
        free((void *)file->image.data);
    arena_free(&file->arena);
    free(file);
}

const struct elf_section *elf_file_section(const struct elf_file *file, const char *name)
{
    vector_for_each (section, &file->sections)
        if (section->bytes.size > 0 && strcmp(section->name, name) == 0)
            return section;
    return NULL;
}

struct slice elf_file_section_bytes(const struct elf_file *file, const char *name)
{
    const struct elf_section *section = elf_file_section(file, name);
    return section ? section->bytes : SLICE("");
}

uint64_t elf_file_link_base(const struct elf_file *file)
{
    return file->segments.count ? file->segments.items[0].p_vaddr & -LOAD_ALIGNMENT : 0;
}

struct slice elf_file_bytes_at(const struct elf_file *file, uint64_t address)
{
    if (!elf_file_has_instructions(file))
        return SLICE("");
    vector_for_each (segment, &file->segments) {
        struct slice bytes =
            slice_head(slice_from(file->image, segment->p_offset), segment->p_filesz);
        if (address - segment->p_vaddr < bytes.size)
            return slice_from(bytes, address - segment->p_vaddr);
    }
    return SLICE("");
}

bool elf_file_has_dwarf(const struct elf_file *file)
{
    return elf_file_section(file, ".debug_info") || elf_file_section(file, ".zdebug_info");
}

bool elf_file_has_instructions(const struct elf_file *file)
{
    vector_for_each (section, &file->sections)
        if (section->header.sh_flags & SHF_EXECINSTR)
            return section->header.sh_type != SHT_NOBITS;
    return file->sections.count == 0;
}
