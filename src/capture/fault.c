/* The facts of a fault: the signal, what the instruction did, and what lies at the address. */
#include "cpu/fault.h"

#include "capture/state.h"
#include "target/proc.h"

static void record_sender(const struct target *target, pid_t sender, struct report *report)
{
    report->signal.sender_pid = sender == target->inner_pid ? target->pid : sender;
    if (target->proc_id && sender != target->inner_pid && target->pid == target->inner_pid)
        report->signal.sender_command =
            report_text(report, proc_read(&report->arena, sender, "comm"));
}

static void record_mapping(const struct target *target, struct report *report)
{
    const struct target_mapping *mapping = target_mapping_at(target, report->fault.address.value);
    report->fault.unmapped = !mapping;
    if (!mapping)
        return;
    report->fault.mapping = (struct mapping){
        .path = report_text(report, slice_of(mapping->path)),
        .start = KNOWN(mapping->start),
        .end = KNOWN(mapping->end),
        .offset = {mapping->path[0] == '/', mapping->offset},
        .permissions = arena_format(&report->arena, "%c%c%c%c", mapping->readable ? 'r' : '-',
                                    mapping->writable ? 'w' : '-', mapping->executable ? 'x' : '-',
                                    mapping->shared ? 's' : 'p'),
        .deleted = mapping->deleted,
    };
}

/* Adds what the decoder cannot see: a divisor in memory, or where a return or a call was going. */
static void read_operand(struct target *target, const struct registers *registers,
                         struct instruction *instruction)
{
    uint64_t value = 0;
    bool returns = instruction->kind == INSTRUCTION_RETURN && instruction->access == ACCESS_EXECUTE;
    bool reads = instruction->access == ACCESS_READ && instruction->has_address;
    if (instruction->kind == INSTRUCTION_OTHER || !(returns || reads) ||
        !target_read(target, returns ? registers_sp(registers) : instruction->address, &value,
                     returns ? sizeof value : MIN(instruction->size, sizeof value)))
        return;
    if (instruction->kind == INSTRUCTION_DIVIDE) {
        instruction->divisor = KNOWN(value);
        return;
    }
    instruction->access = ACCESS_EXECUTE;
    instruction->has_address = true;
    instruction->address = value;
    instruction->size = 0;
    instruction->base_register = -1;
}

static void record_instruction(struct target *target, const struct registers *registers,
                               struct report *report)
{
    struct number reported = report->signal.address;
    uint64_t pc = registers_pc(registers);
    bool memory_fault = string_is_any(report->signal.name, "SIGSEGV", "SIGBUS");
    struct instruction instruction;
    uint8_t code[INSTRUCTION_LIMIT];
    if (memory_fault && (reported.known ? reported.value == pc : !target_is_code(target, pc))) {
        report->fault.access = ACCESS_EXECUTE;
        report->fault.address = KNOWN(pc);
    } else if (!target_is_32_bit(target) &&
               target_instruction(target, registers, reported.value, code, &instruction)) {
        read_operand(target, registers, &instruction);
        fault_describe(report, &instruction, code, registers);
    }
    if (memory_fault && !report->fault.address.known &&
        !string_equals(report->signal.code, "SI_KERNEL"))
        report->fault.address = reported;
    if (report->fault.address.known)
        record_mapping(target, report);
}

void fault_record_signal(struct target *target, const struct target_signal *signal,
                         struct report *report)
{
    const siginfo_t *info = &signal->info;
    report->signal.name = signal_name(info->si_signo);
    bool has_address = string_is_any(report->signal.name, "SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE");
    if (!signal->number_only) {
        report->signal.code = signal_code_name(info->si_signo, info->si_code);
        if (info->si_code == SI_USER || info->si_code == SI_TKILL || info->si_code == SI_QUEUE)
            record_sender(target, info->si_pid, report);
        has_address &= info->si_code > 0;
        report->signal.address =
            (struct number){has_address, has_address ? (uintptr_t)info->si_addr : 0};
    }
    if (has_address)
        record_instruction(target, &signal->registers, report);
}
