/*
 * The GDB JIT interface: a compiler links an ELF object for each piece of its code into the list at
 * `__jit_debug_descriptor`. Its sections carry their run-time addresses.
 */
#include "base/memory.h"
#include "names/dialect.h"
#include "runtimes/runtime.h"

#include <elf.h>

enum {
    DESCRIPTOR_FIRST_ENTRY = 16,
    ENTRY_LIMIT = 200 * 1000,
    SECTION_LIMIT = 4096,
    IMAGE_LIMIT = 256 * MIB,
};

struct code_entry {
    uint64_t next, previous, image, size;
};

struct code_range {
    uint64_t start, end;
    uint64_t image, size;
};

struct gdb_jit {
    struct target *target;
    VECTOR(uint64_t) descriptors;
    VECTOR(struct code_range) ranges;
    bool listed;
};

/* A program need not export what it defines, so its own symbols are searched too. */
static uint64_t find_descriptor(const struct target_module *module, bool is_program)
{
    const char *name = "__jit_debug_descriptor";
    struct symbol symbol;
    const struct dialect *dialect = dialect_of_module(module->path);
    bool may_have_it = is_program || (dialect && dialect->hides_jit_list) ||
                       (module->file && module_symbol_exported(module->file, name, &symbol));
    return may_have_it ? target_symbol(module, name) : 0;
}

static void *detect(struct workspace *workspace)
{
    struct gdb_jit jit = {.target = workspace->target};
    vector_for_each (module, &jit.target->modules) {
        uint64_t descriptor = find_descriptor(*module, module == jit.target->modules.items);
        if (descriptor)
            vector_append(NULL, &jit.descriptors, descriptor);
    }
    return jit.descriptors.count ? memcpy(xmalloc(sizeof jit), &jit, sizeof jit) : NULL;
}

static void begin(void *state)
{
    struct gdb_jit *jit = state;
    jit->ranges.count = 0;
    jit->listed = false;
}

static void add_ranges(struct gdb_jit *jit, const struct code_entry *entry)
{
    Elf64_Ehdr header;
    if (entry->size > IMAGE_LIMIT ||
        !target_read(jit->target, entry->image, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_shnum > SECTION_LIMIT)
        return;
    for (size_t i = 0; i < header.e_shnum && jit->ranges.count < ENTRY_LIMIT; i++) {
        Elf64_Shdr section;
        if (target_read(jit->target, entry->image + header.e_shoff + i * sizeof section, &section,
                        sizeof section) &&
            (section.sh_flags & SHF_EXECINSTR))
            *vector_push(NULL, &jit->ranges) = (struct code_range){
                section.sh_addr, section.sh_addr + section.sh_size, entry->image, entry->size};
    }
}

static void list_ranges(struct gdb_jit *jit, uint64_t descriptor)
{
    struct code_entry entry;
    uint64_t previous = 0, address = target_u64(jit->target, descriptor + DESCRIPTOR_FIRST_ENTRY);
    for (unsigned seen = 0; seen < ENTRY_LIMIT; seen++) {
        if (!target_read(jit->target, address, &entry, sizeof entry) ||
            (previous && entry.previous != previous))
            return;
        add_ranges(jit, &entry);
        previous = EXCHANGE(address, entry.next);
    }
}

static struct target_module *find_object(void *state, uint64_t address)
{
    struct gdb_jit *jit = state;
    if (!EXCHANGE(jit->listed, true))
        vector_for_each (descriptor, &jit->descriptors)
            list_ranges(jit, *descriptor);
    vector_for_each (range, &jit->ranges) {
        if (address < range->start || address >= range->end)
            continue;
        uint64_t end = EXCHANGE(range->end, range->start); /* so that a bad image is tried once */
        AUTO_FREE void *image = xmalloc(range->size);
        if (target_read(jit->target, range->image, image, range->size))
            return target_add_object(jit->target, "[jit]", TAKE(image), range->size, range->start,
                                     end);
    }
    return NULL;
}

static void destroy(void *state)
{
    struct gdb_jit *jit = state;
    vector_free(&jit->descriptors);
    vector_free(&jit->ranges);
    free(jit);
}

DEFINE_RUNTIME(gdb_jit) = {
    .detect = detect,
    .begin = begin,
    .find_object = find_object,
    .destroy = destroy,
};
