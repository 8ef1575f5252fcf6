/* A target's memory, read a page at a time: walkers follow many pointers into few pages. */
#include "base/memory.h"
#include "target/source.h"

enum {
    CACHE_SLOTS = 4096,
    UNCACHED_SIZE = 8 * TARGET_PAGE_SIZE,
    TEXT_LIMIT = 16 * MIB,
};

/* Each page has one slot that it may be in, so the cache never grows past 16 MiB. */
struct page_cache {
    struct page *slots[CACHE_SLOTS];
};

struct page {
    uint64_t number;
    bool readable;
    uint8_t bytes[TARGET_PAGE_SIZE];
};

/* The stacks of threads lie at equal distances, so the low bits alone would collide. */
static size_t slot_of(uint64_t page_number)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    return (size_t)(page_number * golden_ratio >> 40) % CACHE_SLOTS;
}

static const struct page *page_at(struct target *target, uint64_t address)
{
    if (!target->pages)
        target->pages = heap_new(struct page_cache);
    uint64_t number = address / TARGET_PAGE_SIZE;
    struct page **slot = &target->pages->slots[slot_of(number)];
    if (*slot && (*slot)->number == number)
        return *slot;

    struct page *page = *slot = *slot ?: xmalloc(sizeof **slot);
    page->number = number;
    page->readable =
        target->source->read(target, number * TARGET_PAGE_SIZE, page->bytes, sizeof page->bytes);
    return page;
}

void target_forget_memory(struct target *target)
{
    if (target->pages)
        array_for_each (slot, target->pages->slots)
            free(*slot);
    free(TAKE(target->pages));
}

bool target_read(struct target *target, uint64_t address, void *buffer, size_t size)
{
    if (address + size < address)
        return false;
    if (size >= UNCACHED_SIZE)
        return target->source->read(target, address, buffer, size);
    for (size_t done = 0; done < size;) {
        const struct page *page = page_at(target, address + done);
        if (!page->readable)
            return false;
        size_t offset = (address + done) % TARGET_PAGE_SIZE;
        size_t part = MIN(size - done, TARGET_PAGE_SIZE - offset);
        memcpy((char *)buffer + done, page->bytes + offset, part);
        done += part;
    }
    return true;
}

/* Inlined with its size, the usual case is a look at one slot and a load. */
static inline uint64_t read_number(struct target *target, uint64_t address, size_t size)
{
    uint64_t value = 0;
    size_t offset = address % TARGET_PAGE_SIZE;
    if (offset + size > TARGET_PAGE_SIZE)
        return target_read(target, address, &value, size) ? value : 0;
    const struct page *page = page_at(target, address);
    if (page->readable)
        memcpy(&value, page->bytes + offset, size);
    return value;
}

uint64_t target_u64(struct target *target, uint64_t address)
{
    return read_number(target, address, sizeof(uint64_t));
}

uint32_t target_u32(struct target *target, uint64_t address)
{
    return (uint32_t)read_number(target, address, sizeof(uint32_t));
}

uint16_t target_u16(struct target *target, uint64_t address)
{
    return (uint16_t)read_number(target, address, sizeof(uint16_t));
}

uint8_t target_u8(struct target *target, uint64_t address)
{
    return (uint8_t)read_number(target, address, sizeof(uint8_t));
}

char *target_text(struct target *target, uint64_t address, size_t length, struct arena *arena)
{
    if (length > TEXT_LIMIT)
        return NULL;
    AUTO_FREE char *bytes = xmalloc(length + 1);
    if (!target_read(target, address, bytes, length))
        return NULL;
    return arena_slice(arena, (struct slice){bytes, length});
}

char *target_string(struct target *target, uint64_t address, size_t limit, struct arena *arena)
{
    size_t length = 0;
    while (length < limit) {
        const struct page *page = page_at(target, address + length);
        if (!page->readable)
            return NULL;
        size_t offset = (address + length) % TARGET_PAGE_SIZE;
        size_t part = strnlen((const char *)page->bytes + offset, TARGET_PAGE_SIZE - offset);
        length += part;
        if (offset + part < TARGET_PAGE_SIZE)
            break;
    }
    return target_text(target, address, MIN(length, limit), arena);
}

bool target_instruction(struct target *target, const struct registers *registers, uint64_t reported,
                        uint8_t code[static INSTRUCTION_LIMIT], struct instruction *instruction)
{
    size_t size = INSTRUCTION_LIMIT;
    while (size > 0 && !target_read(target, registers_pc(registers), code, size))
        size--;
    return size > 0 && target->cpu->decode(code, size, registers, reported, instruction);
}
