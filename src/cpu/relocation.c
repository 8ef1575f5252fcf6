#include "cpu/relocation.h"

#include <elf.h>

static const struct relocation_kind kinds[] = {
    {EM_X86_64, R_X86_64_64, 8, false},      {EM_X86_64, R_X86_64_32, 4, false},
    {EM_X86_64, R_X86_64_PC64, 8, true},     {EM_X86_64, R_X86_64_PC32, 4, true},
    {EM_AARCH64, R_AARCH64_ABS64, 8, false}, {EM_AARCH64, R_AARCH64_ABS32, 4, false},
    {EM_AARCH64, R_AARCH64_PREL64, 8, true}, {EM_AARCH64, R_AARCH64_PREL32, 4, true},
    {EM_PPC64, R_PPC64_ADDR64, 8, false},    {EM_PPC64, R_PPC64_ADDR32, 4, false},
    {EM_PPC64, R_PPC64_REL64, 8, true},      {EM_PPC64, R_PPC64_REL32, 4, true},
};

const struct relocation_kind *relocation_kind_find(unsigned elf_machine, uint64_t type)
{
    array_for_each (kind, kinds)
        if (kind->elf_machine == elf_machine && kind->type == type)
            return kind;
    return NULL;
}
