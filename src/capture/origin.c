/*
 * Finds the fault that began a crash. Runtimes take harmless faults all the time, and their crash
 * handlers take more, so neither the first nor the last will do: it is the outermost one whose
 * handler has not returned. With no such handler, it is the fatal signal itself.
 */
#include "capture/state.h"
#include "runtimes/crash.h"
#include "unwind/step.h"

enum { ABORT_DEPTH = 4, WIDEST_ACCESS = 64, WIDEST_FRAME = 64 * KIB };

static bool is_hardware_signal(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE;
}

static bool is_crash_signal(int number)
{
    return is_hardware_signal(number) || number == SIGABRT || number == SIGTRAP || number == SIGSYS;
}

static bool is_hardware_fault(const struct target_signal *signal)
{
    return is_hardware_signal(signal->info.si_signo) && signal->info.si_code > 0;
}

/* With no stack left for a handler's frame, the kernel sends a second SIGSEGV, without address. */
static bool follows_overflow(const struct target_signal *signal, const struct target_signal *before)
{
    uint64_t distance = (uintptr_t)before->info.si_addr - registers_sp(&before->registers);
    return signal->info.si_code == SI_KERNEL && is_hardware_fault(before) &&
           distance + WIDEST_FRAME < 2 * (uint64_t)WIDEST_FRAME;
}

/* The latest signal that was delivered at this place; a real fault before one that was raised. */
static const struct target_signal *recall(const struct death *death, pid_t thread,
                                          const struct registers *place)
{
    const struct target_signal *best = NULL;
    for (size_t i = 0; death && i < death->signal_count; i++) {
        const struct target_signal *signal = &death->signals[i];
        if (signal->thread == thread && is_crash_signal(signal->info.si_signo) &&
            registers_pc(&signal->registers) == registers_pc(place) &&
            registers_sp(&signal->registers) == registers_sp(place) &&
            (!best || !is_hardware_fault(best) ||
             (is_hardware_fault(signal) && !follows_overflow(signal, best))))
            best = signal;
    }
    return best;
}

static bool follows_syscall(struct target *target, uint64_t pc)
{
    const struct cpu *cpu = target->cpu;
    uint8_t code[CALL_WINDOW];
    return target_read(target, pc - cpu->syscall_size, code, cpu->syscall_size) &&
           memcmp(code, cpu->trampoline_code + cpu->trampoline_size - cpu->syscall_size,
                  cpu->syscall_size) == 0;
}

/* The signal that the interrupted frame had just sent to its own thread, or 0. */
static int raised_signal(const struct stack *stack, size_t interrupted)
{
    const struct registers *registers = stack->frames.items[interrupted].registers;
    const uint8_t *arguments = registers->cpu->argument_registers;
    uint64_t number = registers_get(registers, arguments[2]);
    if (registers_get(registers, arguments[1]) == (uint64_t)stack->thread->inner_id &&
        number < NSIG)
        return (int)number; /* tgkill(pid, thread, number) */
    bool aborts =
        stack_find_symbol(stack, interrupted, ABORT_DEPTH, WORDS("abort")) < stack->frames.count &&
        stack_find_symbol(stack, interrupted, ABORT_DEPTH, WORDS("raise", "gsignal")) <
            stack->frames.count;
    return aborts ? SIGABRT : 0;
}

/* A context has the thread's last trap even if a timer sent the signal, so it is checked. */
static bool trap_fits(struct target *target, const struct trap *trap,
                      const struct registers *registers)
{
    struct instruction instruction;
    uint8_t code[INSTRUCTION_LIMIT];
    bool decoded = target_instruction(target, registers, trap->address, code, &instruction);
    if (trap->signal == SIGFPE) /* which is also what a thread that never trapped shows */
        return decoded && instruction.kind == INSTRUCTION_DIVIDE && instruction.divisor.value == 0;
    if (trap->signal == SIGILL)
        return !decoded || string_starts_with(instruction.text, "ud");
    if (trap->signal == SIGSEGV && trap->address == registers_pc(registers))
        return true;
    if (trap->signal != SIGSEGV || !decoded || instruction.access == ACCESS_UNKNOWN)
        return false;
    return trap->code == SI_KERNEL ||
           (instruction.has_address && trap->address - instruction.address < WIDEST_ACCESS);
}

/* A frame's siginfo is garbage unless the handler asked for it. */
static bool read_plausible_info(struct target *target, uint64_t frame, siginfo_t *info)
{
    return target_read(target, frame + target->cpu->signal_info_offset, info, sizeof *info) &&
           is_crash_signal(info->si_signo) && info->si_errno == 0 &&
           signal_code_name(info->si_signo, info->si_code);
}

static siginfo_t describe_trap(const struct target *target, const struct trap *trap)
{
    const struct target_mapping *mapping = target_mapping_at(target, trap->address);
    bool page_absent = trap->signal == SIGSEGV && trap->code == SEGV_MAPERR;
    siginfo_t info = {.si_signo = trap->signal, .si_code = trap->code};
    if (page_absent && mapping && mapping->readable && mapping->path[0] == '/' && !mapping->module)
        info = (siginfo_t){.si_signo = SIGBUS, .si_code = BUS_ADRERR};
    else if (page_absent && mapping)
        info.si_code = SEGV_ACCERR;
    memcpy(&info.si_addr, &trap->address, sizeof info.si_addr);
    return info;
}

/* Works out from memory alone which signal a frame is for. False unless it is a crash's. */
static bool infer_signal(struct target *target, const struct stack *stack, size_t interrupted,
                         struct target_signal *signal)
{
    const struct native_frame *frame = &stack->frames.items[interrupted], *trampoline = frame - 1;
    *signal = (struct target_signal){.thread = stack->thread->id, .registers = *frame->registers};
    bool has_info = read_plausible_info(target, trampoline->sp, &signal->info);
    bool has_fault = has_info && is_hardware_fault(signal);
    if ((has_info && signal->info.si_code == SI_USER && signal->info.si_pid > 0) ||
        (has_fault && (uintptr_t)signal->info.si_addr == frame->pc))
        return true;
    if (follows_syscall(target, frame->pc)) {
        signal->info.si_signo = raised_signal(stack, interrupted);
        signal->info.si_code = SI_TKILL;
        signal->info.si_pid = target->inner_pid;
        return is_crash_signal(signal->info.si_signo);
    }
    uint64_t context[REGSET_WORD_LIMIT];
    if (!unwind_read_signal_context(target, trampoline->sp, context))
        return false;
    struct trap trap = target->cpu->read_trap(context);
    if (!trap_fits(target, &trap, frame->registers))
        return false;
    if (!has_fault || (uintptr_t)signal->info.si_addr != trap.address)
        signal->info = describe_trap(target, &trap);
    return true;
}

static bool find_in_handler(struct target *target, const struct stack *stack,
                            const struct death *death, struct origin *origin)
{
    for (size_t i = stack->frames.count; i-- > 1;) {
        const struct native_frame *frame = &stack->frames.items[i];
        if (!frame[-1].trampoline || !frame->registers)
            continue;
        const struct target_signal *seen = recall(death, stack->thread->id, frame->registers);
        struct target_signal inferred;
        if (seen || infer_signal(target, stack, i, &inferred)) {
            *origin = (struct origin){seen ? *seen : inferred, stack, i};
            return true;
        }
    }
    return false;
}

/* A runtime's handler also runs for harmless faults, but those are in its own or generated code. */
static bool may_be_handling_crash(const struct target *target, const struct origin *found)
{
    const struct native_frame *frame = &found->stack->frames.items[found->handler_frames];
    return !found->stack->thread->running || module_is_application(frame->module) ||
           !target_is_code(target, frame->pc);
}

/* Collectors park threads in the handler of a fault on a protected page, so that proves nothing. */
static bool find_stuck_in_handler(struct target *target, const struct stack *stacks, size_t count,
                                  const struct death *death, struct origin *origin)
{
    for (size_t i = 0; i < count; i++) {
        const struct stack *stack = &stacks[i];
        struct origin found;
        if ((death || !stack->thread->running) && find_in_handler(target, stack, death, &found) &&
            may_be_handling_crash(target, &found) &&
            (found.signal.info.si_signo != SIGSEGV || found.signal.info.si_code != SEGV_ACCERR)) {
            *origin = found;
            return true;
        }
    }
    return false;
}

/* A handler may raise the signal again and return: it then arrives at the faulting instruction. */
static struct origin fatal_origin(struct target *target, const struct stack *stack,
                                  const struct death *death, const struct target_signal *fatal)
{
    struct origin origin = {*(recall(death, fatal->thread, &fatal->registers) ?: fatal), stack, 0};
    const siginfo_t *info = &origin.signal.info;
    origin.signal.number_only |= is_hardware_signal(info->si_signo) && info->si_code <= 0 &&
                                 info->si_pid == target->inner_pid &&
                                 !follows_syscall(target, registers_pc(&fatal->registers));
    return origin;
}

/* A tracer never sees SIGKILL arrive, but its sender is still in kill() or tgkill(). */
static bool has_sent_sigkill(struct target *target, const struct target_thread *thread)
{
    const struct cpu *cpu = target->cpu;
    const uint8_t *arguments = cpu->argument_registers;
    const struct registers *registers = &thread->registers;
    long number = (long)registers_get(registers, cpu->call_number);
    /* The result may have overwritten the first argument, but then the call's number is kept. */
    bool to_itself = arguments[0] == cpu->result
                         ? string_is_any(cpu_syscall_name(cpu, number), "kill", "tgkill")
                         : registers_get(registers, arguments[0]) == (uint64_t)target->inner_pid;
    return follows_syscall(target, registers_pc(registers)) && to_itself &&
           (registers_get(registers, arguments[1]) == SIGKILL ||
            registers_get(registers, arguments[2]) == SIGKILL);
}

const struct target_signal *origin_fatal_signal(const struct death *death)
{
    for (size_t i = death ? death->signal_count : 0; i-- > 0;)
        if (death->signals[i].info.si_signo == death->signal)
            return &death->signals[i];
    return NULL;
}

bool origin_find(struct target *target, const struct stack *stacks, size_t count,
                 const struct death *death, struct origin *origin)
{
    const struct target_signal *fatal = origin_fatal_signal(death);
    const struct stack *ending = NULL; /* the thread that takes the process down */
    for (size_t i = 0; death && i < count; i++)
        if (fatal ? stacks[i].thread->id == fatal->thread
                  : string_equals(stacks[i].thread->syscall.name, "exit_group") ||
                        has_sent_sigkill(target, stacks[i].thread))
            ending = &stacks[i];

    if (ending && find_in_handler(target, ending, death, origin))
        return true;
    if (!(fatal && is_hardware_fault(fatal)) &&
        find_stuck_in_handler(target, stacks, count, death, origin))
        return true;
    if (fatal)
        *origin = fatal_origin(target, ending, death, fatal);
    return fatal != NULL;
}

/* Go's handler returns into its panic, so the fault's frame is still there, under no trampoline. */
void origin_of_failure(const struct stack *stack, const struct death *death, struct origin *origin)
{
    *origin = (struct origin){.signal.registers = stack->thread->registers, .stack = stack};
    for (size_t i = stack->frames.count; i-- > 0;) {
        const struct native_frame *frame = &stack->frames.items[i];
        struct registers place =
            registers_make(stack->thread->registers.cpu, frame->pc, frame->sp, frame->fp);
        const struct target_signal *fault = recall(death, stack->thread->id, &place);
        if (fault && is_hardware_fault(fault)) {
            *origin = (struct origin){*fault, stack, i};
            return;
        }
    }
}
