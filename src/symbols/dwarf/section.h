/*
 * A DWARF section, which may be compressed. Small ones are expanded when first wanted. The two
 * large ones, .debug_info and .debug_line, are rows of units, and of those only one unit is in
 * memory at a time: zlib data is streamed, and the stream's state is saved at intervals so that
 * going back costs little.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "symbols/elf/elf_file.h"

enum section_encoding { SECTION_PLAIN, SECTION_ZLIB, SECTION_ZSTD };

struct section {
    struct slice stored;
    enum section_encoding encoding;
    uint64_t size; /* once expanded */
    bool mapped;   /* `stored` is pages of a file, which can be let go and will come back */
    bool damaged;
    uint64_t work; /* how many bytes have been expanded, or handed out as units */

    char *expanded;
    struct inflation *inflation;
};

/* A unit of a section, from past its length to its end. */
struct section_unit {
    struct cursor bytes;
    uint8_t offset_size; /* 4, or 8 in 64-bit DWARF */
    uint64_t start, end; /* of `bytes`, in the section */
};

/* `name` is as in "info", for .debug_info, .zdebug_info or .debug_info.dwo. */
struct section section_open(const struct elf_file *file, const char *name);
void section_close(struct section *section);

/* All of it, or what comes before the damage. */
struct slice section_bytes(struct section *section);
/* A cursor over all of it, at `offset`. */
struct cursor section_cursor(struct section *section, uint64_t offset);

/*
 * Reads the unit at `offset`. Its bytes last until the next unit is read, or for good if
 * section_bytes() has been called before.
 */
bool section_read_unit(struct section *section, uint64_t offset, struct section_unit *unit);
