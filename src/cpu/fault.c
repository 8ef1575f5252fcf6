#include "cpu/fault.h"

#include "base/text.h"
#include "cpu/decode.h"

static void describe_access(struct report *report, const struct instruction *instruction,
                            const struct registers *registers)
{
    struct fault *fault = &report->fault;
    struct number reported = report->signal.address;
    fault->access = instruction->access;
    fault->size = instruction->size;
    /* An access that straddles two pages fails at the second, and only the system knows that. */
    if (reported.known && reported.value != 0)
        fault->address = reported;
    else if (instruction->has_address && instruction->access != ACCESS_UNKNOWN)
        fault->address = KNOWN(instruction->address);
    if (instruction->base_register < 0)
        return;
    fault->base_register = registers->cpu->register_names[instruction->base_register];
    if (registers_have(registers, instruction->base_register))
        fault->base_value = KNOWN(registers_get(registers, instruction->base_register));
}

void fault_describe(struct report *report, const struct instruction *instruction,
                    const uint8_t *code, const struct registers *registers)
{
    AUTO_BUFFER struct buffer hex = {0};
    text_add_hex(&hex, code, instruction->length);
    report->fault.bytes = report_text(report, buffer_slice(&hex));
    report->fault.instruction = arena_string(&report->arena, instruction->text);
    report->fault.divisor = instruction->divisor;
    if (!string_is_any(report->signal.name, "SIGFPE", "SIGILL", "SIGTRAP") &&
        !string_contains_any(report->signal.name, "DIVIDE", "INSTRUCTION"))
        describe_access(report, instruction, registers);
}

void fault_note_missing_decoder(struct report *report)
{
    const char *problem = decode_problem();
    if (problem)
        report_add_note(report,
                        "No instruction was decoded, so the faulting access, some frames and "
                        "some causes may be missing: %s.",
                        problem);
}

void fault_decode(struct report *report, const struct thread *thread, const uint8_t *code,
                  size_t size)
{
    const struct cpu *cpu = cpu_by_name(report->process.arch ?: "");
    if (!cpu)
        return;
    struct registers registers = {.cpu = cpu};
    vector_for_each (saved, &thread->registers) {
        int number = cpu_register_number(cpu, saved->name);
        if (number >= 0)
            registers_set(&registers, number, saved->value);
    }
    struct instruction instruction;
    if (cpu->decode(code, size, &registers, report->signal.address.value, &instruction))
        fault_describe(report, &instruction, code, &registers);
    else
        fault_note_missing_decoder(report);
}

const char *fault_first_argument(const struct report *report, const struct thread *thread)
{
    bool windows = string_equals(report->process.os, "windows");
    for (const struct cpu *const *cpu = cpu_table; *cpu; cpu++) {
        const char *name = windows ? (*cpu)->first_argument_on_windows : (*cpu)->first_argument;
        if (name && thread_register(thread, name).known)
            return name;
    }
    return NULL;
}

bool fault_register_is_scratch(const char *name)
{
    for (const struct cpu *const *cpu = cpu_table; *cpu; cpu++)
        if ((*cpu)->scratch_registers && slice_is_any(slice_of(name), (*cpu)->scratch_registers))
            return true;
    return false;
}
