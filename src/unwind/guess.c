#include "unwind/guess.h"

#include "unwind/step.h"

enum {
    WORD = sizeof(uint64_t),
    SCAN_LIMIT = 256 * KIB,
    CANDIDATE_LIMIT = 256,
    PROOF_FRAMES = 16, /* a chain this long is no accident */
    STUB_SIZE = 16,    /* of a PLT entry */
    SWEEP_LIMIT = 2 * KIB,
};

/* Whether the code in [start, start + size) may jump out of that range, as a tail call does. */
static bool jumps_away(struct target *target, uint64_t start, uint64_t size)
{
    struct instruction instruction;
    uint8_t code[INSTRUCTION_LIMIT];
    for (uint64_t pc = start; pc - start < MIN(size, SWEEP_LIMIT); pc += instruction.length) {
        struct registers registers = registers_make(target->cpu, pc, 0, 0);
        if (!target_instruction(target, &registers, 0, code, &instruction) || !instruction.length)
            return true;
        bool stays = instruction.access == ACCESS_EXECUTE && instruction.has_address &&
                     instruction.address - start < size;
        if (instruction.kind == INSTRUCTION_JUMP && !stays)
            return true;
    }
    return size > SWEEP_LIMIT;
}

/* Whether a call to `entry` can leave a frame at `callee`, with no frame between. */
static bool call_reaches(struct target *target, uint64_t entry, uint64_t callee)
{
    const struct target_module *module = target_module_at(target, entry);
    if (!module || module->generated || !module->file)
        return true;
    struct symbol function, inner;
    if (!target_symbol_covering(target, entry, &function) || function.size == 0)
        return (module == target_module_at(target, callee) && entry <= callee) ||
               jumps_away(target, entry, STUB_SIZE);
    return callee - function.address <= function.size ||
           (target_symbol_covering(target, callee, &inner) &&
            string_starts_with(inner.name, function.name)) || /* NAME.cold */
           jumps_away(target, function.address, function.size);
}

bool guess_is_return_address(struct target *target, uint64_t address, uint64_t callee)
{
    uint8_t before[CALL_WINDOW];
    uint64_t entry;
    if (!target_is_code(target, address))
        return false;
    if (unwind_is_trampoline(target, address))
        return true;
    if (!target_read(target, address - sizeof before, before, sizeof before) ||
        !target->cpu->follows_call(before, address, &entry))
        return false;
    return entry == 0 ||
           (target_is_code(target, entry) && (callee == 0 || call_reaches(target, entry, callee)));
}

bool guess_at_entry(struct target *target, uint64_t callee, struct registers *registers)
{
    const struct cpu *cpu = target->cpu;
    uint64_t sp = registers_sp(registers);
    uint64_t pc = cpu->link < 0 ? target_u64(target, sp) : registers_get(registers, cpu->link);
    pc &= cpu->code_address_mask;
    if (!guess_is_return_address(target, pc, callee))
        return false;
    registers->known &= cpu->callee_saved;
    registers_set(registers, cpu->pc, pc);
    registers_set(registers, cpu->sp, cpu->link < 0 ? sp + WORD : sp);
    return true;
}

/* The caller's registers, if a frame record (the saved frame pointer, then pc) is at `record`. */
static struct registers from_frame_record(struct target *target, uint64_t record)
{
    uint64_t pc = target_u64(target, record + WORD) & target->cpu->code_address_mask;
    return registers_make(target->cpu, pc, record + WORD + WORD, target_u64(target, record));
}

bool guess_by_frame_pointer(struct target *target, uint64_t callee, struct registers *registers)
{
    uint64_t sp = registers_sp(registers), fp = registers_fp(registers);
    if (fp < sp || fp % WORD != 0 || target_mapping_at(target, fp) != target_mapping_at(target, sp))
        return false;
    struct registers caller = from_frame_record(target, fp);
    /* Generated code is also entered by a pushed address and a jump, with no call to check. */
    uint64_t pc = registers_pc(&caller);
    const struct target_module *module = target_module_at(target, pc);
    if (module && module->file ? !guess_is_return_address(target, pc, callee)
                               : !target_is_code(target, pc))
        return false;
    *registers = caller;
    return true;
}

static bool chain_holds(struct target *target, struct registers registers)
{
    for (unsigned depth = 0; depth < PROOF_FRAMES; depth++) {
        uint64_t pc = registers_pc(&registers), sp = registers_sp(&registers);
        switch (unwind_step(target, pc - 1, &registers)) {
        case UNWIND_OUTERMOST:
            return true;
        case UNWIND_SIGNAL_FRAME:
            return depth > 0 && target_mapping_at(target, registers_sp(&registers));
        case UNWIND_NO_CFI:
            return depth > 1 && !target_module_at(target, pc);
        case UNWIND_FAILED:
            return false;
        case UNWIND_STEPPED:
            if (registers_sp(&registers) <= sp ||
                !guess_is_return_address(target, registers_pc(&registers), pc))
                return false;
        }
    }
    return true;
}

bool guess_by_scan(struct target *target, uint64_t callee, struct registers *registers)
{
    uint64_t sp = registers_sp(registers) & -(uint64_t)WORD;
    const struct target_mapping *stack = target_mapping_at(target, sp);
    uint64_t end = stack ? sp + MIN(stack->end - sp, SCAN_LIMIT) : sp;
    unsigned candidates = 0;
    for (uint64_t slot = sp; slot < end && candidates < CANDIDATE_LIMIT; slot += WORD) {
        if (!guess_is_return_address(target, target_u64(target, slot), callee))
            continue;
        candidates++;
        /* The lost frame either pushed the frame pointer first, or left it alone. */
        struct registers pushed = from_frame_record(target, slot - WORD), kept = pushed;
        registers_set(&kept, target->cpu->fp, registers_fp(registers));
        bool pushed_holds = chain_holds(target, pushed);
        if (pushed_holds || chain_holds(target, kept)) {
            *registers = pushed_holds ? pushed : kept;
            return true;
        }
    }
    return false;
}
