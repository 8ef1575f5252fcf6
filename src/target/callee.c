#include "target/callee.h"

#include "base/cstring.h"

enum { LONGEST_STUB = 5 };

bool effect_at(struct target *target, uint64_t address, struct effect *effect)
{
    uint8_t code[INSTRUCTION_LIMIT];
    size_t size = sizeof code;
    while (size > 0 && !target_read(target, address, code, size))
        size--;
    return size > 0 && target->cpu->decode_effect(code, size, address, effect);
}

static const char *section_at(const struct target *target, uint64_t address)
{
    const struct target_module *module = target_module_at(target, address);
    if (!module || !module->file)
        return NULL;
    vector_for_each (section, &module_file(module->file)->sections)
        if (section->header.sh_flags & SHF_ALLOC && !(section->header.sh_flags & SHF_TLS) &&
            address - module->bias - section->header.sh_addr < section->header.sh_size)
            return section->name;
    return NULL;
}

static bool is_stub(const struct target *target, uint64_t address)
{
    return string_starts_with_any(section_at(target, address), ".plt", ".iplt");
}

bool is_offset_table_entry(const struct target *target, uint64_t address)
{
    return string_starts_with(section_at(target, address), ".got");
}

/* The first address that a stub reads. It may put a part of that in a register first. */
static uint64_t entry_of_stub(struct target *target, uint64_t address)
{
    struct registers known = {.cpu = target->cpu};
    struct effect effect;
    for (unsigned i = 0; i < LONGEST_STUB && effect_at(target, address, &effect); i++) {
        const struct sum *sum = &effect.memory.sum;
        if (effect.memory.kind == OPERAND_MEMORY && !effect.is_padding)
            return registers_get(&known, sum->base) + (uint64_t)sum->offset;
        const struct move *move = effect.moves;
        if (effect.move_count > 0 && operand_is_constant(&move->from))
            registers_set(&known, move->to.sum.base, (uint64_t)move->from.sum.offset);
        address += effect.length;
    }
    return 0;
}

/* The name that the caller used: `strchr`, and not the version of it that suits this processor. */
static const char *symbol_of_entry(const struct target *target, uint64_t entry)
{
    const struct target_module *module = target_module_at(target, entry);
    Elf *elf = module_elf(module->file);
    GElf_Shdr header, table;
    GElf_Rela relocation;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        Elf_Scn *symbols = elf_getscn(elf, header.sh_link);
        for (int i = 0; gelf_getrela(data, i, &relocation); i++)
            if (relocation.r_offset == entry - module->bias && gelf_getshdr(symbols, &table) &&
                gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation.r_info),
                            &symbol) &&
                symbol.st_name)
                return elf_strptr(elf, table.sh_link, symbol.st_name);
    }
    return NULL;
}

struct callee callee_at(struct target *target, uint64_t address)
{
    uint64_t offset;
    const char *symbol = target_symbol_at(target, address, &offset);
    return (struct callee){address, symbol && offset == 0 ? symbol : NULL};
}

struct callee callee_of(struct target *target, const struct operand *destination)
{
    if (destination->kind == OPERAND_UNKNOWN || destination->sum.base != NO_REGISTER ||
        destination->sum.index != NO_REGISTER)
        return (struct callee){0};
    uint64_t address = (uint64_t)destination->sum.offset;
    if (destination->kind == OPERAND_VALUE && !is_stub(target, address))
        return callee_at(target, address);

    uint64_t entry = destination->kind == OPERAND_VALUE ? entry_of_stub(target, address) : address;
    if (!is_offset_table_entry(target, entry))
        return (struct callee){0};
    address = target_u64(target, entry);
    return (struct callee){is_stub(target, address) ? 0 : address, symbol_of_entry(target, entry)};
}

struct callee callee_before(struct target *target, uint64_t return_address)
{
    struct effect effect;
    for (unsigned length = 2; length <= CALL_WINDOW; length++) {
        if (!effect_at(target, return_address - length, &effect) || effect.flow != FLOW_CALL ||
            effect.length != length)
            continue;
        struct callee callee = callee_of(target, &effect.destination);
        if (target_is_code(target, callee.address))
            return callee;
    }
    return (struct callee){0};
}
