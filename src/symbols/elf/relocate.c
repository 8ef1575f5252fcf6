#include "symbols/elf/relocate.h"

#include "base/cstring.h"
#include "cpu/relocation.h"

/* A section that is not loaded counts from 0, whatever a JIT compiler wrote in its header. */
static uint64_t section_address(const struct elf_file *file, size_t index)
{
    if (index >= file->sections.count)
        return 0;
    const GElf_Shdr *header = &file->sections.items[index].header;
    return header->sh_flags & SHF_ALLOC ? header->sh_addr : 0;
}

/* The contents to patch: libelf's own, so that libdw sees the result too. */
static Elf_Data *open_target(struct elf_file *file, size_t index)
{
    if (index >= file->sections.count)
        return NULL;
    struct elf_section *target = &file->sections.items[index];
    if (target->bytes.size == 0 || !string_starts_with_any(target->name, ".debug_", ".eh_frame"))
        return NULL;

    Elf_Scn *section = elf_getscn(file->elf, index);
    if ((target->header.sh_flags & SHF_COMPRESSED) && elf_compress(section, 0, 0) < 0)
        return NULL;
    Elf_Data *data = elf_getdata(section, NULL);
    if (!data || !data->d_buf)
        return NULL;
    target->header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    target->bytes = (struct slice){data->d_buf, data->d_size};
    return data;
}

static void apply_table(struct elf_file *file, size_t index)
{
    const GElf_Shdr *header = &file->sections.items[index].header;
    Elf_Data *target = open_target(file, header->sh_info);
    if (!target)
        return;
    Elf_Data *table = elf_getdata(elf_getscn(file->elf, index), NULL);
    Elf_Data *symbols = elf_getdata(elf_getscn(file->elf, header->sh_link), NULL);

    GElf_Rela entry;
    for (int i = 0; gelf_getrela(table, i, &entry); i++) {
        const struct relocation_kind *kind =
            relocation_kind_find(file->header.e_machine, GELF_R_TYPE(entry.r_info));
        GElf_Sym symbol;
        if (!kind || entry.r_offset > target->d_size ||
            target->d_size - entry.r_offset < kind->size ||
            !gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol))
            continue;
        uint64_t value =
            section_address(file, symbol.st_shndx) + symbol.st_value + (uint64_t)entry.r_addend;
        if (kind->relative)
            value -= section_address(file, header->sh_info) + entry.r_offset;
        memcpy((char *)target->d_buf + entry.r_offset, &value, kind->size);
    }
}

void relocate_sections(struct elf_file *file)
{
    if (file->header.e_ident[EI_DATA] != ELFDATA2LSB)
        return;
    for (size_t index = 0; index < file->sections.count; index++)
        if (file->sections.items[index].header.sh_type == SHT_RELA)
            apply_table(file, index);
}
