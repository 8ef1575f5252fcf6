#include "unwind/step.h"

#include "target/libc.h"
#include "unwind/expression.h"

#include <dwarf.h>
#include <gelf.h>

struct rule {
    int number; /* of the register */
    const Dwarf_Op *operations;
    size_t count;
};

/* The CFI at one address. Threads and recursion come back to few addresses, so it is kept. */
struct rules {
    bool outermost;
    int return_column;
    struct rule cfa;
    VECTOR(struct rule) saved;
};

static struct rule copy_rule(struct arena *arena, int number, const Dwarf_Op *operations,
                             size_t count)
{
    Dwarf_Op *copy = arena_array(arena, count, sizeof *copy);
    return (struct rule){number, memcpy(copy, operations, count * sizeof *copy), count};
}

static struct rules *read_rules(struct target *target, uint64_t address)
{
    const struct target_module *module = target_module_at(target, address);
    AUTO_FREE Dwarf_Frame *frame =
        module && module->file ? module_unwind_rules(module->file, address - module->bias) : NULL;
    Dwarf_Op storage[3], *operations;
    size_t count;
    if (!frame || dwarf_frame_cfa(frame, &operations, &count) != 0 || count == 0)
        return NULL;

    struct arena *arena = &target->arena;
    struct rules *rules = arena_new(arena, struct rules);
    rules->cfa = copy_rule(arena, target->cpu->sp, operations, count);
    rules->return_column = dwarf_frame_info(frame, NULL, NULL, NULL);
    for (int number = 0; number < target->cpu->register_count; number++) {
        if (dwarf_frame_register(frame, number, storage, &operations, &count) != 0)
            return NULL;
        if (count > 0)
            vector_append(arena, &rules->saved, copy_rule(arena, number, operations, count));
        else if (operations && number == rules->return_column) /* "undefined", not "same value" */
            rules->outermost = true;
    }
    return rules;
}

static const struct rules *rules_at(struct target *target, uint64_t address)
{
    struct map_entry *entry = map_insert(&target->unwind_rules, address, NULL);
    if (!entry->pointer)
        entry->pointer = read_rules(target, address);
    return entry->pointer;
}

static enum unwind_result apply_rules(struct target *target, const struct rules *rules,
                                      struct registers *registers)
{
    const struct cpu *cpu = registers->cpu;
    uint64_t cfa, value;
    if (rules->outermost)
        return UNWIND_OUTERMOST;
    if (!expression_evaluate(target, rules->cfa.operations, rules->cfa.count, registers, 0, &cfa))
        return UNWIND_FAILED;

    /* libdw's defaults are wrong for rbx, so the calling convention decides what is kept. */
    struct registers caller = *registers;
    caller.known &= cpu->callee_saved;
    registers_set(&caller, cpu->sp, cfa);
    vector_for_each (rule, &rules->saved) {
        if (expression_read(target, rule->operations, rule->count, registers, cfa, &value))
            registers_set(&caller, rule->number, value);
        else
            caller.known &= ~(UINT64_C(1) << rule->number);
    }
    if (!registers_have(&caller, rules->return_column))
        return UNWIND_FAILED;
    registers_set(&caller, cpu->pc,
                  target_code_address(target, caller.values[rules->return_column]));
    *registers = caller;
    return UNWIND_STEPPED;
}

/* The offset of a rule that is one register plus a constant. */
static bool is_register_plus(const struct rule *rule, int number, uint64_t *offset)
{
    const Dwarf_Op *operation = rule->operations;
    *offset = operation->number2;
    return rule->count == 1 && operation->atom == DW_OP_bregx &&
           operation->number == (uint64_t)number;
}

uint64_t unwind_sp_by_frame_record(struct target *target, uint64_t address, uint64_t record)
{
    const struct cpu *cpu = target->cpu;
    const struct rules *rules = rules_at(target, address);
    uint64_t frame_size;
    if (!rules || !is_register_plus(&rules->cfa, cpu->sp, &frame_size))
        return 0;
    vector_for_each (rule, &rules->saved) {
        const Dwarf_Op *last = &rule->operations[rule->count - 1];
        if (rule->number == cpu->fp && rule->operations->atom == DW_OP_call_frame_cfa &&
            last->atom == DW_OP_plus_uconst)
            return record - last->number - frame_size;
    }
    return 0;
}

bool unwind_is_trampoline(struct target *target, uint64_t pc)
{
    const struct cpu *cpu = target->cpu;
    uint8_t code[INSTRUCTION_LIMIT];
    return target_read(target, pc, code, cpu->trampoline_size) &&
           memcmp(code, cpu->trampoline_code, cpu->trampoline_size) == 0;
}

/* qemu-user leaves the vDSO out of a core. It calls nothing, so only a handler returns to it. */
bool unwind_returns_to_trampoline(struct target *target, uint64_t pc)
{
    if (unwind_is_trampoline(target, pc))
        return true;
    const struct target_mapping *mapping = target_mapping_at(target, pc);
    uint8_t code;
    return mapping && strcmp(mapping->path, "[vdso]") == 0 &&
           !target_read(target, pc, &code, sizeof code);
}

bool unwind_read_signal_context(struct target *target, uint64_t sp,
                                uint64_t context[static REGSET_WORD_LIMIT])
{
    return target_read(target, sp + target->cpu->signal_context_offset, context,
                       REGSET_WORD_LIMIT * sizeof *context);
}

/* An old crt1.o has no CFI for `_start`, the few instructions at the program's entry point. */
static bool is_at_entry_point(const struct target *target, uint64_t address)
{
    enum { START_SIZE = 44 };
    const struct target_module *module = target_module_at(target, address);
    GElf_Ehdr header;
    return module && !module->generated && module == target->modules.items[0] && module->file &&
           gelf_getehdr(module_elf(module->file), &header) &&
           address - module->bias - header.e_entry < START_SIZE;
}

enum unwind_result unwind_step_over_trampoline(struct target *target, struct registers *registers)
{
    uint64_t context[REGSET_WORD_LIMIT];
    if (!unwind_read_signal_context(target, registers_sp(registers), context))
        return UNWIND_FAILED;
    *registers = registers_from_signal_context(target->cpu, context);
    return UNWIND_SIGNAL_FRAME;
}

enum unwind_result unwind_step(struct target *target, uint64_t address, struct registers *registers)
{
    /* Known by its code, since not every C library gives the trampoline CFI. */
    if (unwind_is_trampoline(target, registers_pc(registers)))
        return unwind_step_over_trampoline(target, registers);
    const struct rules *rules = rules_at(target, address);
    if (rules)
        return apply_rules(target, rules, registers);
    if (is_at_entry_point(target, address) ||
        target_is_thread_exit(target, registers_pc(registers)))
        return UNWIND_OUTERMOST;
    return UNWIND_NO_CFI;
}
