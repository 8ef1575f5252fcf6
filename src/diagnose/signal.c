/* Verdicts that follow from the signal itself. */
#include "diagnose/rules.h"
#include "names/roles.h"

static bool sent_by_another_process(const struct judgement *judgement)
{
    const struct report *report = judgement->report;
    return report->signal.sender_pid && report->signal.sender_pid != report->process.pid;
}

static bool never_a_fault(const struct judgement *judgement)
{
    return signal_number(judgement->report->signal.name) && !is_memory_fault(judgement) &&
           !signal_is(judgement, "SIGABRT", "SIGILL", "SIGFPE", "SIGTRAP");
}

static void explain_signal(struct judgement *judgement)
{
    static const struct {
        const char *signal, *step;
    } steps[] = {
        {"SIGKILL", "Look for who sent it: `dmesg` shows the OOM killer, and schedulers and "
                    "container runtimes log their time limits."},
        {"SIGTERM", "Look for who stopped it: a time limit, a shutdown or a restart. The stack "
                    "shows what it was doing then."},
        {"SIGXCPU", "It used up its CPU time: see `ulimit -t`."},
        {"SIGXFSZ", "A file grew past the limit on file size: see `ulimit -f`."},
        {"SIGSYS", "It made a system call that a seccomp filter forbids: allow the call in the "
                   "container's or the service's profile."},
        {"SIGALRM", "A timer ran out, and nothing handles its signal: look for `alarm` or "
                    "`setitimer`, in the program or in what started it."},
        {"SIGPIPE", "It wrote to a pipe or socket whose reader had gone."},
    };
    array_for_each (row, steps)
        if (signal_is(judgement, row->signal))
            add_next_step(judgement, "%s", row->step);
}

bool killed_verdict(struct judgement *judgement)
{
    const struct signal *signal = &judgement->report->signal;
    bool sent = sent_by_another_process(judgement);
    /* A process that raises a signal itself uses tkill, so SI_USER points outside. */
    bool seems_sent = signal_code_is(judgement, "SI_USER") && !signal->sender_pid &&
                      !signal_is(judgement, "SIGABRT");
    if (!signal->name || (!sent && !seems_sent && !never_a_fault(judgement)))
        return false;

    judgement->headline = say(judgement, "Killed by %s", signal->name);
    if (!sent) {
        explain_signal(judgement);
        return conclude(judgement, CAUSE_KILLED,
                        never_a_fault(judgement) ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY,
                        "The process was sent %s; it made no fault of its own.", signal->name);
    }
    const char *sender = say(judgement, "%" PRId64, signal->sender_pid);
    if (signal->sender_command)
        sender = say(judgement, "%s (%s)", sender, signal->sender_command);
    add_next_step(judgement,
                  "Find out why process %s sent it. The stack shows only what was interrupted.",
                  sender);
    return conclude(judgement, CAUSE_KILLED, CONFIDENCE_CERTAIN,
                    "Process %s sent %s; the program made no fault of its own.", sender,
                    signal->name);
}

/* In a log, the code may be that of a handler which raised a real fault again. */
static bool was_raised(const struct judgement *judgement)
{
    return signal_code_is(judgement, "SI_TKILL") && report_is_first_hand(judgement->report);
}

bool instruction_verdict(struct judgement *judgement)
{
    const char *instruction = judgement->report->fault.instruction;
    if (!instruction && signal_is(judgement, "SIGILL", "SIGTRAP") && judgement->top &&
        frame_is_abort_path(judgement->top) && !frame_is_system(judgement->top))
        return conclude(judgement, CAUSE_ABORT, CONFIDENCE_LIKELY,
                        "%s gave up, and ended the process with a trap in %s.", judgement->actor,
                        judgement->top->function ?: "its runtime");
    if (signal_is(judgement, "SIGTRAP", "EXCEPTION_BREAKPOINT", "EXC_BREAKPOINT")) {
        judgement->headline = "Trap";
        return conclude(judgement, CAUSE_ILLEGAL_INSTRUCTION, CONFIDENCE_LIKELY,
                        "%s ran a breakpoint instruction with no debugger there: code puts one "
                        "where a check has failed.",
                        judgement->actor);
    }
    if (string_equals(instruction, "hlt") && judgement->top && frame_is_system(judgement->top))
        return conclude(judgement, CAUSE_ABORT, CONFIDENCE_LIKELY,
                        "%s made a call that the C library takes for a fatal mistake: it stopped "
                        "the process on purpose%s%s.",
                        judgement->actor, judgement->top->function ? ", in " : "",
                        judgement->top->function ?: "");
    if (signal_is(judgement, "SIGSEGV") && signal_code_is(judgement, "SI_KERNEL") &&
        slice_is_any(slice_before(slice_of(instruction), " "),
                     WORDS("hlt", "cli", "sti", "in", "out", "rdmsr", "wrmsr", "rdpmc")))
        return conclude(judgement, CAUSE_ILLEGAL_INSTRUCTION, CONFIDENCE_CERTAIN,
                        "%s ran an instruction that only the kernel may: %s.", judgement->actor,
                        instruction);
    if (!signal_is(judgement, "SIGILL", "EXC_BAD_INSTRUCTION", "EXCEPTION_ILLEGAL_INSTRUCTION",
                   "EXCEPTION_PRIV_INSTRUCTION"))
        return false;

    if (was_raised(judgement))
        return conclude(judgement, CAUSE_ILLEGAL_INSTRUCTION, CONFIDENCE_LIKELY,
                        "%s raised SIGILL itself: the CPU refused no instruction.",
                        judgement->actor);
    if (string_starts_with_any(instruction, "ud", "brk") ||
        find_message(judgement, MESSAGE_UNKNOWN, WORDS("Unreachable reached"))) {
        add_evidence(
            judgement,
            "Compilers put such a trap at __builtin_trap, and where only undefined behaviour can "
            "lead, such as past the end of a function that returns no value.");
        return conclude(judgement, CAUSE_ILLEGAL_INSTRUCTION, CONFIDENCE_CERTAIN,
                        "%s reached a deliberate trap (%s).", judgement->actor,
                        instruction ?: "unreachable code");
    }
    if (judgement->report->process.cpu)
        add_evidence(judgement, "The CPU is %s.", judgement->report->process.cpu);
    add_next_step(judgement, "Check whether the code was built for a newer CPU than this one "
                             "(`-march=native`, AVX-512), and use a build for this one.");
    if (!instruction)
        add_next_step(judgement, "If it was not, look for a failed check or undefined behaviour "
                                 "there: a compiler's trap raises the same signal.");
    return conclude(judgement, CAUSE_ILLEGAL_INSTRUCTION, CONFIDENCE_CERTAIN,
                    "%s ran an instruction that this CPU does not accept%s%s.", judgement->actor,
                    instruction ? ": " : "", instruction ?: "");
}

bool arithmetic_verdict(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    if (!signal_is(judgement, "SIGFPE", "EXC_ARITHMETIC") &&
        !string_starts_with_any(report->signal.name, "EXCEPTION_INT_", "EXCEPTION_FLT_"))
        return false;

    if (was_raised(judgement))
        return conclude(judgement, CAUSE_ARITHMETIC, CONFIDENCE_LIKELY,
                        "%s raised SIGFPE itself, as a library does when it refuses a calculation.",
                        judgement->actor);
    if (report->fault.instruction)
        add_evidence(judgement, "The instruction is %s.", report->fault.instruction);
    if (string_starts_with(report->signal.code, "FPE_FLT") ||
        string_starts_with(report->signal.name, "EXCEPTION_FLT_")) {
        add_next_step(judgement,
                      "Floating-point traps are off unless something turns them on: look "
                      "for `feenableexcept` or `-ffpe-trap`.");
        return conclude(judgement, CAUSE_ARITHMETIC, CONFIDENCE_CERTAIN,
                        "A floating-point operation in %s trapped.", judgement->actor);
    }
    if (report->fault.divisor.value != 0) {
        judgement->headline = "Division overflow";
        return conclude(
            judgement, CAUSE_ARITHMETIC, CONFIDENCE_CERTAIN,
            "%s made a division whose result does not fit, such as the smallest integer by -1.",
            judgement->actor);
    }
    bool sure = report->fault.divisor.known || report->signal.code;
    /* Numerical codes turn floating-point traps on, which other programs hardly ever do. */
    if (!sure && (report_find_runtime(report, "fortran") || report_find_runtime(report, "PETSc")))
        return conclude(judgement, CAUSE_ARITHMETIC, CONFIDENCE_LIKELY,
                        "In %s, a floating-point operation trapped (a division by zero, an "
                        "overflow or a NaN), or an integer was divided by zero.",
                        judgement->blamed ? judgement->actor : "the process");
    judgement->headline = "Division by zero";
    return conclude(judgement, CAUSE_ARITHMETIC, sure ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY,
                    "%s divided an integer by zero.", judgement->actor);
}

bool unknown_verdict(struct judgement *judgement)
{
    const char *signal = judgement->report->signal.name;
    if (is_memory_fault(judgement)) {
        judgement->headline = signal_is(judgement, "SIGBUS") ? "Bus error" : "Segmentation fault";
        return conclude(
            judgement, CAUSE_UNKNOWN, CONFIDENCE_POSSIBLE,
            signal_was_sent(judgement)
                ? "%s raised the signal itself; no instruction faulted."
                : "%s made an invalid access to memory, at an address that was not recorded.",
            judgement->actor);
    }
    judgement->headline = signal ?: "Crash";
    return conclude(judgement, CAUSE_UNKNOWN, CONFIDENCE_POSSIBLE,
                    "The process died%s%s, and nothing shows why.", signal ? " of " : "",
                    signal ?: "");
}
