/* A PE file in the process: laid out by its sections if it has machine code, or else as on disk. */
#pragma once

#include "base/cursor.h"
#include "target/target.h"

enum image_directory { IMAGE_FUNCTIONS = 3, IMAGE_DEBUG = 6, IMAGE_CLR = 14 };

struct image_range {
    uint32_t address, size; /* relative to the base, once the sections are laid out */
};

struct image {
    struct target *target;
    uint64_t base, directories, sections;
    unsigned section_count;
    bool flat;
};

bool image_open(struct image *image, struct target *target, uint64_t base);

struct image_range image_directory(const struct image *image, enum image_directory directory);

/* A copy of a range, or a failed cursor. */
struct cursor image_read(const struct image *image, struct image_range range, struct arena *arena);
