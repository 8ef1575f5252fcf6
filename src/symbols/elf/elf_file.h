/*
 * An ELF file of any class and CPU, in memory, with its headers read and checked against its size.
 * It may be a program, a library, a relocatable object, or a file that holds only debug
 * information for one of those.
 */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#include <gelf.h>

/* The smallest page that Linux has. Files are loaded at multiples of it. */
#define LOAD_ALIGNMENT (4 * KIB)

struct address_range {
    uint64_t start, end;
};

static inline bool range_contains(struct address_range range, uint64_t address)
{
    return address >= range.start && address < range.end;
}

struct elf_section {
    const char *name;
    GElf_Shdr header;
    struct slice bytes; /* as stored; empty if the file leaves them out */
};

struct elf_file {
    const char *path;
    const char *build_id; /* hex, or NULL */
    struct slice image;
    bool mapped;    /* from a file, and not a copy on the heap */
    bool truncated; /* its headers describe more than it holds */
    uid_t owner;
    int64_t modified_ms;
    uint64_t identity; /* differs for another file, and after a change; 0 for a copy */

    Elf *elf;
    GElf_Ehdr header;
    VECTOR(struct elf_section) sections; /* by their index in the file */
    VECTOR(GElf_Phdr) segments;          /* the loadable ones */
    struct address_range code;           /* from its first instruction to past its last */
    struct arena arena;
};

/* The descriptor stays the caller's. */
struct elf_file *elf_file_map(int descriptor, const char *path, struct error *error);
struct elf_file *elf_file_copy(struct slice image, const char *name, struct error *error);
void elf_file_close(struct elf_file *file);
DEFINE_CLEANUP(struct elf_file *, elf_file_close)
#define AUTO_ELF_FILE AUTO(elf_file_close_at)

/* The first section of that name that has contents, or NULL. */
const struct elf_section *elf_file_section(const struct elf_file *file, const char *name);
/* Its contents, or nothing. */
struct slice elf_file_section_bytes(const struct elf_file *file, const char *name);

/* The address at which its first page was linked: 0 if it is position-independent. */
uint64_t elf_file_link_base(const struct elf_file *file);
/* Its bytes from `address` to the end of their segment; empty where it has none. */
struct slice elf_file_bytes_at(const struct elf_file *file, uint64_t address);

bool elf_file_has_dwarf(const struct elf_file *file);
/* False for a debug file, which describes code but does not hold it. */
bool elf_file_has_instructions(const struct elf_file *file);
