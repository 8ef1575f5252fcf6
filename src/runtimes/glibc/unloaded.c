/*
 * dlclose() frees a library's `struct link_map`, and until that block is used again it still says
 * where the library lay and what it was called. The struct changes with every release, so it is
 * known by its shape: the two ends of the mapping side by side, and further on a `struct
 * libname_list` that points at the name just behind itself.
 */
#include "runtimes/glibc/unloaded.h"

#include "base/debug.h"
#include "runtimes/glibc/arenas.h"

#include <elf.h>
#include <inttypes.h>
#include <limits.h>

enum {
    WORD = sizeof(uint64_t),
    MUTEX_SEARCHED = 8 * KIB,
    SMALLEST_MUTEX = 40,
    LARGEST_MUTEX = 48,
    MUTEX_KIND = 16,
    RECURSIVE = 1,
    NAME_RECORD_SIZE = 3 * WORD,
    FARTHEST_NAME = KIB,
    FARTHEST_HEADERS = 256,
    CHUNK_ALIGNMENT = 2 * WORD,
    SHORTEST_STEM = 4,
    LARGEST_LIBRARY = 2000 * MIB,
    SEARCHED_PER_MAPPING = 16 * MIB,
    SEARCHED_IN_ALL = 64 * MIB,
};

struct search {
    struct target *target;
    uint64_t address, budget;
    uint64_t start, name; /* of the library that was found; 0 if none was */
    bool ambiguous;
};

static bool is_recursive_mutex(struct target *target, uint64_t address)
{
    return target_u64(target, address + MUTEX_KIND) == RECURSIVE;
}

/*
 * `_rtld_global` begins with the first namespace, which counts its libraries. After the namespaces
 * come their number, two or three recursive mutexes, and the count of all that were ever loaded.
 * Returns -1 if that is not so, or if there are more namespaces.
 */
static int64_t count_unloaded(struct target *target)
{
    uint64_t loader = target_symbol(target_module_named(target, "ld-"), "_rtld_global");
    for (uint64_t at = loader + WORD; loader && at < loader + MUTEX_SEARCHED; at += WORD) {
        if (target_u64(target, at - WORD) != 1 || !is_recursive_mutex(target, at))
            continue;
        for (uint64_t size = SMALLEST_MUTEX; size <= LARGEST_MUTEX; size += WORD) {
            if (!is_recursive_mutex(target, at + size))
                continue;
            at += (is_recursive_mutex(target, at + 2 * size) ? 3 : 2) * size;
            uint64_t count = target_u64(target, at) - target_u32(target, loader + WORD);
            return count <= INT32_MAX ? (int64_t)count : -1;
        }
    }
    return -1;
}

static uint64_t find_name(struct target *target, uint64_t from)
{
    for (uint64_t record = from; record < from + FARTHEST_NAME; record += WORD)
        if (target_u64(target, record) == record + NAME_RECORD_SIZE)
            return record + NAME_RECORD_SIZE;
    return 0;
}

static bool spans(uint64_t start, uint64_t end, uint64_t address)
{
    return start % TARGET_PAGE_SIZE == 0 && start <= address && address < end &&
           end - start < LARGEST_LIBRARY;
}

/* Other words may span the address by chance, but none follows a pointer to its program headers. */
static bool follows_headers(struct target *target, uint64_t place, uint64_t start)
{
    for (uint64_t slot = place - FARTHEST_HEADERS; slot < place; slot += WORD)
        if (target_u64(target, slot) == start + sizeof(Elf64_Ehdr))
            return true;
    return false;
}

static void consider(struct search *search, uint64_t place, uint64_t start)
{
    const struct target_module *module = target_module_at(search->target, start);
    if ((module && module->start == start) || !follows_headers(search->target, place, start))
        return;
    uint64_t name = find_name(search->target, place);
    if (!name)
        return;
    search->ambiguous |= search->name != 0;
    search->start = start;
    search->name = name;
}

/* The end of a mapping, as far as the budget allows; empty if it cannot be read. */
static struct slice read_end(struct search *search, const struct target_mapping *mapping,
                             struct arena *arena)
{
    uint64_t size = MIN(mapping->end - mapping->start, (uint64_t)SEARCHED_PER_MAPPING);
    size = MIN(size, search->budget);
    search->budget -= size;
    const char *bytes = target_text(search->target, mapping->end - size, size, arena);
    return (struct slice){bytes, bytes ? size : 0};
}

static void search_heap(struct search *search, const struct target_mapping *heap)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice bytes = read_end(search, heap, &scratch);
    uint64_t ends[2];
    for (size_t at = 0; at + sizeof ends <= bytes.size; at += WORD) {
        memcpy(ends, bytes.data + at, sizeof ends);
        if (spans(ends[0], ends[1], search->address))
            consider(search, heap->end - bytes.size + at, ends[0]);
    }
}

static void search_heaps(struct search *search)
{
    struct target *target = search->target;
    AUTO_ARENA struct arena scratch = {0};
    address_list arenas = glibc_find_arenas(target, &scratch);
    vector_for_each (arena, &arenas) {
        const struct arena_layout *layout = glibc_arena_at(target, *arena);
        const struct target_mapping *heap =
            layout ? target_mapping_at(target, target_u64(target, *arena + layout->top)) : NULL;
        if (heap)
            search_heap(search, heap);
    }
}

static bool is_text(const char *text)
{
    struct slice rest = slice_of(text);
    return slice_take_while(&rest, char_is_printable).size > 0 && rest.size == 0;
}

/* Whoever opened the library may still have its name. NULL unless just one name fits. */
static const char *complete_name(struct search *search, struct slice stem, struct arena *arena)
{
    const char *whole = NULL;
    vector_for_each (mapping, &search->target->mappings) {
        bool may_hold = mapping->module ? module_is_application(mapping->module)
                                        : string_is_any(mapping->path, "[heap]", "[stack]");
        if (!may_hold || mapping->executable)
            continue;
        AUTO_ARENA struct arena scratch = {0};
        struct slice rest = read_end(search, mapping, &scratch);
        const char *name;
        while (rest.size && (name = memmem(rest.data, rest.size, stem.data, stem.size))) {
            rest = slice_from(rest, (size_t)(name - rest.data) + 1);
            if (strlen(name) - stem.size >= WORD || !is_text(name + stem.size))
                continue;
            if (whole && !string_equals(whole, name))
                return NULL;
            whole = arena_string(arena, name);
        }
    }
    return whole;
}

/* The name ends the block, and free() may have written the block's size over its last word. */
static const char *read_name(struct search *search, struct arena *arena)
{
    char *name = target_string(search->target, search->name, PATH_MAX, arena);
    if (!name)
        return NULL;
    size_t kept = strlen(name) / WORD * WORD;
    uint64_t last = target_u64(search->target, search->name + kept);
    if (last % CHUNK_ALIGNMENT || last < FARTHEST_NAME || last > UINT32_MAX)
        return is_text(name) ? name : NULL;
    name[kept] = '\0';
    if (!is_text(name))
        return NULL;
    const char *whole = complete_name(search, slice_of(name), arena);
    return whole || strlen(path_basename(name)) < SHORTEST_STEM ? whole
                                                                : arena_format(arena, "%s…", name);
}

void glibc_find_unloaded(const struct crash *crash)
{
    struct target *target = crash->target;
    const struct fault *fault = &crash->report->fault;
    if (fault->address.value <= UINT32_MAX || fault->address.value >> target->cpu->address_bits ||
        (!fault->unmapped && fault->access != ACCESS_EXECUTE))
        return;

    struct unloaded_library *unloaded = &crash->report->boundary.unloaded;
    struct search search = {target, fault->address.value, SEARCHED_IN_ALL};
    int64_t count = count_unloaded(target);
    if (count != 0)
        search_heaps(&search);
    debug("boundary",
          "the loader has unloaded %" PRId64 " libraries, and %s at the fault's address", count,
          search.ambiguous ? "several lay"
          : search.name    ? "one lay"
                           : "none is seen");
    unloaded->count = MAX(count, (int64_t)0);
    if (!search.name || search.ambiguous)
        return;
    unloaded->offset = KNOWN(search.address - search.start);
    unloaded->name = read_name(&search, &crash->report->arena);
}
