#include "runtimes/dotnet/image.h"

enum {
    DOS_MAGIC = 0x5a4d,
    DOS_NEXT_HEADER = 0x3c,
    PE_MAGIC = 0x4550,
    PE_SECTION_COUNT = 6,
    PE_OPTIONAL_SIZE = 20,
    PE_OPTIONAL = 24,
    OPTIONAL_MAGIC_64 = 0x20b,
    OPTIONAL_DIRECTORIES_32 = 96,
    OPTIONAL_DIRECTORIES_64 = 112,
    SECTION_LIMIT = 96,
    CLR_HEADER_SIZE = 72,
    RANGE_LIMIT = 256 * MIB,
};

struct section {
    char name[8];
    uint32_t size, address, file_size, file_offset;
    uint32_t unused[4];
};

bool image_open(struct image *image, struct target *target, uint64_t base)
{
    uint64_t header = base + target_u32(target, base + DOS_NEXT_HEADER);
    if (target_u16(target, base) != DOS_MAGIC || target_u32(target, header) != PE_MAGIC)
        return false;
    uint64_t optional = header + PE_OPTIONAL;
    bool wide = target_u16(target, optional) == OPTIONAL_MAGIC_64;
    *image = (struct image){
        .target = target,
        .base = base,
        .directories = optional + (wide ? OPTIONAL_DIRECTORIES_64 : OPTIONAL_DIRECTORIES_32),
        .sections = optional + target_u16(target, header + PE_OPTIONAL_SIZE),
        .section_count = MIN(target_u16(target, header + PE_SECTION_COUNT), SECTION_LIMIT),
    };
    /* The runtime's header opens with its own size. */
    uint64_t clr_header = base + image_directory(image, IMAGE_CLR).address;
    image->flat = target_u32(target, clr_header) != CLR_HEADER_SIZE;
    return true;
}

struct image_range image_directory(const struct image *image, enum image_directory directory)
{
    uint64_t entry = image->directories + directory * sizeof(struct image_range);
    return (struct image_range){target_u32(image->target, entry),
                                target_u32(image->target, entry + sizeof(uint32_t))};
}

static uint64_t locate(const struct image *image, uint32_t address)
{
    if (!image->flat)
        return image->base + address;
    struct section section;
    for (unsigned i = 0; i < image->section_count; i++)
        if (target_read(image->target, image->sections + i * sizeof section, &section,
                        sizeof section) &&
            address - section.address < section.file_size)
            return image->base + section.file_offset + (address - section.address);
    return 0;
}

struct cursor image_read(const struct image *image, struct image_range range, struct arena *arena)
{
    const char *bytes = NULL;
    if (range.size > 0 && range.size <= RANGE_LIMIT)
        bytes = target_text(image->target, locate(image, range.address), range.size, arena);
    return bytes ? cursor_over(bytes, range.size) : (struct cursor){.failed = true};
}
