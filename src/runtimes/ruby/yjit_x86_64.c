#include "runtimes/ruby/yjit.h"

#include "cpu/x86_64.h"

enum { YJIT_LARGEST_FRAME = 32 * RUBY_WORD };

static bool returns_from_entry(struct ruby *ruby, uint64_t address)
{
    const struct target_mapping *mapping = target_mapping_at(ruby->target, address);
    uint8_t before[CALL_WINDOW];
    uint64_t callee;
    return mapping && mapping->module == ruby->module && mapping->executable &&
           target_read(ruby->target, address - sizeof before, before, sizeof before) &&
           ruby->target->cpu->follows_call(before, address, &callee) && callee == 0;
}

/*
 * YJIT's code has one native frame, however many methods it runs: it pushes r13, r12 and rbx, keeps
 * the context in r12, and pushes more only around a call.
 */
bool ruby_step_yjit(struct ruby *ruby, const struct ruby_thread *thread,
                    struct registers *registers)
{
    static const int saved[] = {X86_64_R13, X86_64_R12, X86_64_RBX};
    if (registers->cpu != &cpu_x86_64 || registers_get(registers, X86_64_R12) != thread->context ||
        ruby_word(ruby, ruby->zjit_entry))
        return false;

    uint64_t sp = registers_sp(registers), slot = sp + sizeof(uint64_t[COUNT_OF(saved)]);
    while (!returns_from_entry(ruby, ruby_word(ruby, slot))) {
        slot += RUBY_WORD;
        if (slot - sp > YJIT_LARGEST_FRAME)
            return false;
    }
    for (size_t i = 0; i < COUNT_OF(saved); i++)
        registers_set(registers, saved[i], ruby_word(ruby, slot - (i + 1) * RUBY_WORD));
    registers_set(registers, X86_64_RIP, ruby_word(ruby, slot));
    registers_set(registers, X86_64_RSP, slot + RUBY_WORD);
    return true;
}
