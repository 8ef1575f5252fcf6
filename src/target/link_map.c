#include "target/link_map.h"

#include "target/source.h"

#include <gelf.h>
#include <limits.h>

enum { DYNAMIC_LIMIT = 256, LIBRARY_LIMIT = 4096, DEBUG_FIRST_MAP = 8 };

static uint64_t dynamic_address(const struct module *file)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(module_elf(file), i, &segment); i++)
        if (segment.p_type == PT_DYNAMIC)
            return segment.p_vaddr;
    return 0;
}

static struct module *open_file(struct target *target, const char *path, GElf_Ehdr *header)
{
    struct module *file = path && path[0] ? module_set_open(target->files, path, NULL) : NULL;
    return file && gelf_getehdr(module_elf(file), header) &&
                   header->e_machine == target->cpu->elf_machine
               ? file
               : NULL;
}

/* The loader writes the address of its `struct r_debug` into the program's DT_DEBUG entry. */
static uint64_t first_link(struct target *target, uint64_t dynamic)
{
    Elf64_Dyn entry;
    for (size_t i = 0; i < DYNAMIC_LIMIT; i++)
        if (target_read(target, dynamic + i * sizeof entry, &entry, sizeof entry) &&
            entry.d_tag == DT_DEBUG)
            return target_u64(target, entry.d_un.d_ptr + DEBUG_FIRST_MAP);
    return 0;
}

link_list link_map_read(struct target *target)
{
    link_list links = {0};
    const struct target_module *program = target->modules.count ? target->modules.items[0] : NULL;
    if (!program || !program->file)
        return links;
    struct link link = {.next = first_link(target, dynamic_address(program->file) + program->bias)};
    while (links.count < LIBRARY_LIMIT && target_read(target, link.next, &link, sizeof link))
        vector_append(NULL, &links, link);
    return links;
}

void link_map_add_modules(struct target *target, struct cursor auxv)
{
    AUTO_ARENA struct arena scratch = {0};
    GElf_Ehdr header;
    const char *path = target_string(target, auxv_value(auxv, AT_EXECFN), PATH_MAX, &scratch);
    struct module *program = open_file(target, path, &header);
    if (!program)
        return;
    uint64_t bias = auxv_value(auxv, AT_ENTRY) - header.e_entry;
    if (bias % TARGET_PAGE_SIZE != 0)
        return;
    target_add_module(target, path, program, bias);
    target_set_program(target, auxv_value(auxv, AT_ENTRY));

    AUTO_VECTOR link_list links = link_map_read(target);
    vector_for_each (link, &links) {
        path = target_string(target, link->name, PATH_MAX, &scratch);
        struct module *library = open_file(target, path, &header);
        if (library && dynamic_address(library) + link->bias == link->dynamic &&
            !target_module_at(target, link->dynamic))
            target_add_module(target, path, library, link->bias);
    }
}
