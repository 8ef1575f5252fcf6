#include "unwind/guess.h"

#include "unwind/step.h"

enum {
    WORD = sizeof(uint64_t),
    SCAN_LIMIT = 256 * KIB,
    CANDIDATE_LIMIT = 256,
    PROOF_FRAMES = 16, /* a chain this long is no accident */
    STUB_SIZE = 16,    /* of a PLT entry */
    SWEEP_LIMIT = 2 * KIB,
    LARGEST_FRAME = 64 * KIB,
    JUST_RETURNED = 256, /* bytes of code after a call */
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

/*
 * A link register keeps its value until the next call. So a function with a frame may still have
 * its own return address there, or that of a call which it has made.
 */
static bool link_is_stale(struct target *target, const struct registers *registers, uint64_t link)
{
    uint64_t pc = registers_pc(registers), fp = registers_fp(registers);
    struct symbol function;
    if (!target_is_code(target, pc))
        return false;
    return link == target_code_address(target, target_u64(target, fp + WORD)) ||
           (target_symbol_covering(target, pc, &function) ? link - function.address < function.size
                                                          : pc - link < JUST_RETURNED);
}

bool guess_at_entry(struct target *target, uint64_t callee, struct registers *registers)
{
    const struct cpu *cpu = target->cpu;
    uint64_t sp = registers_sp(registers);
    uint64_t pc = target_code_address(target, cpu->link < 0 ? target_u64(target, sp)
                                                            : registers_get(registers, cpu->link));
    if (!guess_is_return_address(target, pc, callee) ||
        (cpu->link >= 0 && link_is_stale(target, registers, pc)))
        return false;
    registers->known &= cpu->callee_saved;
    registers_set(registers, cpu->pc, pc);
    registers_set(registers, cpu->sp, cpu->link < 0 ? sp + WORD : sp);
    return true;
}

/*
 * A record that a call began to push is at the top of its frame. Any other may lie anywhere in it,
 * and then only the caller's own record says where the caller's frame begins.
 */
struct registers guess_from_frame_record(struct target *target, uint64_t record)
{
    uint64_t pc = target_code_address(target, target_u64(target, record + WORD));
    uint64_t fp = target_u64(target, record), above = record + WORD + WORD;
    uint64_t sp = target->cpu->link < 0 ? above : unwind_sp_by_frame_record(target, pc - 1, fp);
    return registers_make(target->cpu, pc, sp - above < LARGEST_FRAME ? sp : above, fp);
}

bool guess_by_frame_pointer(struct target *target, uint64_t callee, struct registers *registers)
{
    uint64_t sp = registers_sp(registers), fp = registers_fp(registers);
    if (fp < sp || fp % WORD != 0 || target_mapping_at(target, fp) != target_mapping_at(target, sp))
        return false;
    struct registers caller = guess_from_frame_record(target, fp);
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
        uint64_t candidate = target_code_address(target, target_u64(target, slot));
        if (!guess_is_return_address(target, candidate, callee))
            continue;
        candidates++;
        /* The lost frame either pushed the frame pointer first, or left it alone. */
        struct registers pushed = guess_from_frame_record(target, slot - WORD), kept = pushed;
        registers_set(&kept, target->cpu->fp, registers_fp(registers));
        bool pushed_holds = chain_holds(target, pushed);
        if (pushed_holds || chain_holds(target, kept)) {
            *registers = pushed_holds ? pushed : kept;
            return true;
        }
    }
    return false;
}
