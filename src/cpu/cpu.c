#include "cpu/cpu.h"

#include "cpu/aarch64.h"
#include "cpu/native.h"
#include "cpu/x86_64.h"

#include <string.h>

const struct cpu *const cpu_table[] = {&cpu_x86_64, &cpu_aarch64, NULL};

const struct cpu *cpu_native(void)
{
    return cpu_by_machine(NATIVE_ELF_MACHINE);
}

const struct cpu *cpu_by_machine(unsigned elf_machine)
{
    const struct cpu *const *cpu = cpu_table;
    while (*cpu && (*cpu)->elf_machine != elf_machine)
        cpu++;
    return *cpu;
}

const struct cpu *cpu_by_name(const char *name)
{
    const struct cpu *const *cpu = cpu_table;
    while (*cpu && strcmp((*cpu)->name, name) != 0)
        cpu++;
    return *cpu;
}

int cpu_register_number(const struct cpu *cpu, const char *name)
{
    for (int number = 0; number < cpu->register_count; number++)
        if (strcmp(cpu->register_names[number], name) == 0)
            return number;
    return -1;
}

const char *cpu_syscall_name(const struct cpu *cpu, long number)
{
    const struct syscall_name *entry = cpu->syscalls;
    while (entry->name && entry->number != number)
        entry++;
    return entry->name;
}

static struct registers registers_from_words(const struct cpu *cpu, const void *words,
                                             const uint8_t *word_of_register)
{
    struct registers registers = {.cpu = cpu};
    for (int number = 0; number < cpu->register_count; number++) {
        uint64_t value;
        memcpy(&value, (const char *)words + word_of_register[number] * sizeof value, sizeof value);
        registers_set(&registers, number, value);
    }
    return registers;
}

struct registers registers_from_regset(const struct cpu *cpu, const void *regset)
{
    return registers_from_words(cpu, regset, cpu->regset_words);
}

struct registers registers_from_signal_context(const struct cpu *cpu, const uint64_t *context)
{
    return registers_from_words(cpu, context, cpu->signal_context_words);
}
