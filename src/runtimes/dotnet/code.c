#include "runtimes/dotnet/code.h"

#include "runtimes/dotnet/image.h"

enum { WORD = sizeof(uint64_t) };

/* The map has five levels of 256 entries, which leaves a list of fragments for each 128 KiB. */
enum { MAP_TOP_SHIFT = 49, MAP_BOTTOM_SHIFT = 17, FRAGMENT_LIMIT = 64 };
enum { FRAGMENT_START = 8, FRAGMENT_END = 16, FRAGMENT_SECTION = 24, SECTION_IS_HEAP = 2 };

/* A code heap has a nibble for each 32 bytes, which says where a method starts among them. */
enum { BUCKET_SIZE = 32, BUCKETS_IN_WORD = 8, CODE_ALIGNMENT = 4, METHOD_LIMIT = 16 * MIB };

/* A hash table's buckets have four keys, then their values. The first has only the count. */
enum { TABLE_BUCKETS = 16, BUCKET_SLOTS = 4, BUCKET_LIMIT = 1 << 20, HANDLER_LIMIT = 256 };

/* The lowest bit of these pointers marks code that can be unloaded. */
static uint64_t follow(struct clr *clr, uint64_t address)
{
    return clr_pointer(clr, address, 0) & ~(uint64_t)1;
}

static uint64_t find_section(struct clr *clr, uint64_t address)
{
    uint64_t entry = clr->layout.code_map;
    for (int shift = MAP_TOP_SHIFT; shift >= MAP_BOTTOM_SHIFT && entry; shift -= 8)
        entry = follow(clr, entry + (address >> shift & 0xff) * WORD);
    for (unsigned i = 0; i < FRAGMENT_LIMIT && entry; i++, entry = follow(clr, entry))
        if (address >= clr_pointer(clr, entry, FRAGMENT_START) &&
            address < clr_pointer(clr, entry, FRAGMENT_END))
            return clr_pointer(clr, entry, FRAGMENT_SECTION);
    return 0;
}

static uint64_t find_method_start(struct clr *clr, uint64_t heap, uint64_t address)
{
    uint64_t base = clr_pointer(clr, heap, clr->layout.at.heap_base);
    uint64_t map = clr_pointer(clr, heap, clr->layout.at.heap_map);
    uint64_t last = (address - base) / BUCKET_SIZE;
    for (uint64_t back = 0; back <= MIN(last, METHOD_LIMIT / BUCKET_SIZE); back++) {
        uint64_t bucket = last - back;
        uint32_t word = target_u32(clr->target, map + bucket / BUCKETS_IN_WORD * sizeof word);
        /* From .NET 10, a word that one method covers has that method's offset instead. */
        if ((word & 15) > BUCKETS_IN_WORD)
            return base + (word & ~15u) + (uint64_t)((word & 15) - 9) * CODE_ALIGNMENT;
        uint64_t nibble = word >> 4 * (BUCKETS_IN_WORD - 1 - bucket % BUCKETS_IN_WORD) & 15;
        uint64_t start = base + bucket * BUCKET_SIZE + (nibble - 1) * CODE_ALIGNMENT;
        if (nibble != 0 && start <= address)
            return start;
    }
    return 0;
}

static bool read_function(struct clr *clr, uint64_t table, size_t index,
                          struct clr_function *function)
{
    return target_read(clr->target, table + index * sizeof *function, function, sizeof *function);
}

/* Sets the code's function, and returns its index in a sorted table; or `count`. */
static size_t find_function(struct clr *clr, uint64_t table, size_t count, uint64_t address,
                            struct clr_code *code)
{
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (!read_function(clr, table, middle, &code->function))
            break;
        if (address - code->base < code->function.start)
            high = middle;
        else if (address - code->base >= code->function.end)
            low = middle + 1;
        else
            return middle;
    }
    return count;
}

/* The word before a method points to its header. Before a block of stubs it is a small number. */
static bool read_compiled(struct clr *clr, uint64_t heap, uint64_t address, struct clr_code *code)
{
    const struct clr_offsets *at = &clr->layout.at;
    code->start = find_method_start(clr, heap, address);
    uint64_t header = clr_pointer(clr, code->start, -WORD);
    code->method = clr_pointer(clr, header, at->code_method);
    code->debug_info = clr_pointer(clr, header, 0);
    size_t count = target_u32(clr->target, header + (uint64_t)at->code_function_count);
    return find_function(clr, header + (uint64_t)at->code_functions, count, address, code) < count;
}

/* The runtime lists each precompiled method as it is first called. It stores the values halved. */
static void list_precompiled(struct clr *clr, uint64_t module)
{
    bool added;
    map_insert(&clr->precompiled, module, &added);
    if (!added)
        return;
    uint64_t info = clr_pointer(clr, module, clr->layout.at.module_precompiled);
    uint64_t buckets = clr_pointer(clr, info, clr->layout.at.precompiled_methods + TABLE_BUCKETS);
    uint64_t count = MIN(clr_pointer(clr, buckets, 0), BUCKET_LIMIT);
    struct {
        uint64_t keys[BUCKET_SLOTS], values[BUCKET_SLOTS];
    } bucket;
    for (uint64_t i = 1; i <= count; i++) {
        if (!target_read(clr->target, buckets + i * sizeof bucket, &bucket, sizeof bucket))
            return;
        for (size_t slot = 0; slot < BUCKET_SLOTS; slot++)
            if (bucket.keys[slot])
                map_insert(&clr->precompiled, bucket.keys[slot], NULL)->index = bucket.values[slot]
                                                                                << 1;
    }
}

/* The entries of a method's exception handlers follow its own, and their code follows its code. */
static bool read_precompiled(struct clr *clr, uint64_t module, uint64_t address,
                             struct clr_code *code)
{
    struct image image;
    if (!image_open(&image, clr->target, code->base))
        return false;
    struct image_range range = image_directory(&image, IMAGE_FUNCTIONS);
    uint64_t table = code->base + range.address;
    size_t count = range.size / sizeof code->function;
    size_t index = find_function(clr, table, count, address, code);
    if (index == count)
        return false;

    list_precompiled(clr, module);
    struct clr_function function = code->function, previous;
    for (size_t back = 1; back <= MIN(index + 1, HANDLER_LIMIT); back++, function = previous) {
        code->start = code->base + function.start;
        const struct map_entry *entry = map_find(&clr->precompiled, code->start);
        code->method = entry ? entry->index : 0;
        if (entry || !read_function(clr, table, index - back, &previous) ||
            previous.end != function.start)
            break;
    }
    return true;
}

bool clr_code_at(struct clr *clr, uint64_t address, struct clr_code *code)
{
    const struct clr_offsets *at = &clr->layout.at;
    uint64_t section = find_section(clr, address);
    *code = (struct clr_code){.base = clr_pointer(clr, section, 0)};
    if (clr_pointer(clr, section, at->section_flags) & SECTION_IS_HEAP)
        return read_compiled(clr, clr_pointer(clr, section, at->section_heap), address, code);
    uint64_t module = clr_pointer(clr, section, at->section_module);
    return module && read_precompiled(clr, module, address, code);
}
