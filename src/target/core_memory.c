#include "target/core_memory.h"

#include "base/file.h"
#include "base/memory.h"

#include <unistd.h>

static struct core_memory *memory_of(const struct target *target)
{
    return (struct core_memory *)target->source;
}

static int compare_address_to_segment(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct core_segment *segment = item;
    return address < segment->start ? -1 : address - segment->start >= segment->size;
}

static const struct core_segment *segment_at(const struct core_memory *memory, uint64_t address)
{
    if (memory->segments.count == 0)
        return NULL;
    return bsearch(&address, memory->segments.items, memory->segments.count,
                   sizeof *memory->segments.items, compare_address_to_segment);
}

/* A page is mapped whole, though the file's segment may end within it. */
static bool read_module(const struct target_module *module, uint64_t address, void *buffer,
                        size_t size)
{
    struct slice bytes =
        module->file ? module_bytes_at(module->file, address - module->bias) : SLICE("");
    size_t skipped = 0;
    while (module->file && bytes.size == 0 && ++skipped < size) /* or begin within it */
        bytes = module_bytes_at(module->file, address + skipped - module->bias);
    if (bytes.size == 0)
        return false;
    memset(buffer, 0, size);
    memcpy((char *)buffer + skipped, bytes.data, MIN(size - skipped, bytes.size));
    return true;
}

/* A file may end within its last page, of which the rest reads as zeros. */
static bool read_padded(int file, uint64_t offset, void *buffer, size_t size)
{
    off_t end = lseek(file, 0, SEEK_END);
    if (end < 0 || offset >= (uint64_t)end)
        return false;
    memset(buffer, 0, size);
    return file_read_at(file, buffer, MIN(size, (uint64_t)end - offset), offset);
}

static bool read_mapped_file(const struct target *target, const struct target_mapping *mapping,
                             uint64_t address, void *buffer, size_t size)
{
    if (mapping->path[0] != '/' || mapping->deleted || !memory_of(target)->modules_known)
        return false;
    AUTO_PLACES struct places places = {0};
    finder_suggest_path(module_set_finder(target->files), &places, mapping->path);
    vector_for_each (place, &places.list) {
        AUTO_CLOSE int file = place_open(place);
        if (file >= 0)
            return read_padded(file, mapping->offset + address - mapping->start, buffer, size);
    }
    return false;
}

static bool read_page(struct target *target, uint64_t address, void *buffer, size_t size)
{
    const struct core_memory *memory = memory_of(target);
    const struct core_segment *segment = segment_at(memory, address);
    if (segment &&
        file_read_at(memory->descriptor, buffer, size, segment->offset + address - segment->start))
        return true;
    /* A page that was dumped and then cut off differs from the file, unless it is code. */
    const struct target_mapping *mapping = target_mapping_at(target, address);
    if (!mapping || (segment && !mapping->executable))
        return false;
    return mapping->module ? read_module(mapping->module, address, buffer, size)
                           : read_mapped_file(target, mapping, address, buffer, size);
}

static bool read_memory(struct target *target, uint64_t address, void *buffer, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        part = MIN(size - done, TARGET_PAGE_SIZE - (address + done) % TARGET_PAGE_SIZE);
        if (!read_page(target, address + done, (char *)buffer + done, part))
            return false;
    }
    return true;
}

static struct module *open_file(struct target *target, const struct target_module *module,
                                const struct target_mapping *first)
{
    bool has_header = target_u64(target, first->start) != 0;
    if (!module->build_id && first->deleted)
        return NULL;
    struct module *file = module_set_open(target->files, module->path, module->build_id);
    memory_of(target)->unchecked |= file && !has_header;
    return file;
}

static void close_memory(struct target_source *source)
{
    free(source);
}

struct core_memory *core_memory_new(int descriptor)
{
    struct core_memory *memory = heap_new(struct core_memory);
    memory->source = (struct target_source){read_memory, open_file, close_memory};
    memory->descriptor = descriptor;
    return memory;
}
