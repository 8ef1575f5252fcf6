/* Verdicts that follow from the signal itself. */
#include "diagnose/rules.h"

static bool sent_by_another_process(const struct inquiry *inquiry)
{
    const struct report *report = inquiry->report;
    return report->signal.sender_pid && report->signal.sender_pid != report->process.pid;
}

static bool never_a_fault(const struct inquiry *inquiry)
{
    return signal_number(inquiry->report->signal.name) && !is_memory_fault(inquiry) &&
           !signal_is(inquiry, "SIGABRT", "SIGILL", "SIGFPE", "SIGTRAP");
}

static void explain_signal(struct inquiry *inquiry)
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
        if (signal_is(inquiry, row->signal))
            add_next_step(inquiry, "%s", row->step);
}

bool killed_verdict(struct inquiry *inquiry)
{
    const struct signal *signal = &inquiry->report->signal;
    bool sent = sent_by_another_process(inquiry);
    /* A process that raises a signal itself uses tkill, so SI_USER points outside. */
    bool seems_sent =
        signal_code_is(inquiry, "SI_USER") && !signal->sender_pid && !signal_is(inquiry, "SIGABRT");
    if (!signal->name || (!sent && !seems_sent && !never_a_fault(inquiry)))
        return false;

    inquiry->headline = say(inquiry, "Killed by %s", signal->name);
    if (!sent) {
        explain_signal(inquiry);
        return conclude(inquiry, CAUSE_KILLED,
                        never_a_fault(inquiry) ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY,
                        "The process was sent %s; it made no fault of its own.", signal->name);
    }
    const char *sender = say(inquiry, "%" PRId64, signal->sender_pid);
    if (signal->sender_command)
        sender = say(inquiry, "%s (%s)", sender, signal->sender_command);
    add_next_step(inquiry,
                  "Find out why process %s sent it. The stack shows only what was interrupted.",
                  sender);
    return conclude(inquiry, CAUSE_KILLED, CONFIDENCE_CERTAIN,
                    "Process %s sent %s; the program made no fault of its own.", sender,
                    signal->name);
}

/* In a log, the code may be that of a handler which raised a real fault again. */
static bool was_raised(const struct inquiry *inquiry)
{
    return signal_code_is(inquiry, "SI_TKILL") && report_is_first_hand(inquiry->report);
}

bool instruction_verdict(struct inquiry *inquiry)
{
    const char *instruction = inquiry->report->fault.instruction;
    if (signal_is(inquiry, "SIGTRAP", "EXCEPTION_BREAKPOINT", "EXC_BREAKPOINT")) {
        inquiry->headline = "Trap";
        return conclude(inquiry, CAUSE_ILLEGAL_INSTRUCTION, CONFIDENCE_LIKELY,
                        "%s ran a breakpoint instruction with no debugger there: code puts one "
                        "where a check has failed.",
                        inquiry->actor);
    }
    if (signal_is(inquiry, "SIGSEGV") && signal_code_is(inquiry, "SI_KERNEL") &&
        slice_is_any(slice_before(slice_of(instruction), " "),
                     WORDS("hlt", "cli", "sti", "in", "out", "rdmsr", "wrmsr", "rdpmc")))
        return conclude(inquiry, CAUSE_ILLEGAL_INSTRUCTION, CONFIDENCE_CERTAIN,
                        "%s ran an instruction that only the kernel may: %s.", inquiry->actor,
                        instruction);
    if (!signal_is(inquiry, "SIGILL", "EXC_BAD_INSTRUCTION", "EXCEPTION_ILLEGAL_INSTRUCTION",
                   "EXCEPTION_PRIV_INSTRUCTION"))
        return false;

    if (was_raised(inquiry))
        return conclude(inquiry, CAUSE_ILLEGAL_INSTRUCTION, CONFIDENCE_LIKELY,
                        "%s raised SIGILL itself: the CPU refused no instruction.", inquiry->actor);
    if (string_starts_with_any(instruction, "ud", "brk") ||
        find_message(inquiry, MESSAGE_UNKNOWN, WORDS("Unreachable reached"))) {
        add_evidence(
            inquiry,
            "Compilers put such a trap at __builtin_trap, and where only undefined behaviour can "
            "lead, such as past the end of a function that returns no value.");
        return conclude(inquiry, CAUSE_ILLEGAL_INSTRUCTION, CONFIDENCE_CERTAIN,
                        "%s reached a deliberate trap (%s).", inquiry->actor,
                        instruction ?: "unreachable code");
    }
    if (inquiry->report->process.cpu)
        add_evidence(inquiry, "The CPU is %s.", inquiry->report->process.cpu);
    add_next_step(inquiry, "Check whether the code was built for a newer CPU than this one "
                           "(`-march=native`, AVX-512), and use a build for this one.");
    return conclude(inquiry, CAUSE_ILLEGAL_INSTRUCTION, CONFIDENCE_CERTAIN,
                    "%s ran an instruction that this CPU does not accept%s%s.", inquiry->actor,
                    instruction ? ": " : "", instruction ?: "");
}

bool arithmetic_verdict(struct inquiry *inquiry)
{
    const struct report *report = inquiry->report;
    if (!signal_is(inquiry, "SIGFPE", "EXC_ARITHMETIC") &&
        !string_starts_with_any(report->signal.name, "EXCEPTION_INT_", "EXCEPTION_FLT_"))
        return false;

    if (was_raised(inquiry))
        return conclude(inquiry, CAUSE_ARITHMETIC, CONFIDENCE_LIKELY,
                        "%s raised SIGFPE itself, as a library does when it refuses a calculation.",
                        inquiry->actor);
    if (report->fault.instruction)
        add_evidence(inquiry, "The instruction is %s.", report->fault.instruction);
    if (string_starts_with(report->signal.code, "FPE_FLT") ||
        string_starts_with(report->signal.name, "EXCEPTION_FLT_")) {
        add_next_step(inquiry, "Floating-point traps are off unless something turns them on: look "
                               "for `feenableexcept` or `-ffpe-trap`.");
        return conclude(inquiry, CAUSE_ARITHMETIC, CONFIDENCE_CERTAIN,
                        "A floating-point operation in %s trapped.", inquiry->actor);
    }
    if (report->fault.divisor.value != 0) {
        inquiry->headline = "Division overflow";
        return conclude(
            inquiry, CAUSE_ARITHMETIC, CONFIDENCE_CERTAIN,
            "%s made a division whose result does not fit, such as the smallest integer by -1.",
            inquiry->actor);
    }
    inquiry->headline = "Division by zero";
    bool sure = report->fault.divisor.known || report->signal.code;
    return conclude(inquiry, CAUSE_ARITHMETIC, sure ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY,
                    "%s divided an integer by zero.", inquiry->actor);
}

bool unknown_verdict(struct inquiry *inquiry)
{
    const char *signal = inquiry->report->signal.name;
    if (is_memory_fault(inquiry)) {
        inquiry->headline = signal_is(inquiry, "SIGBUS") ? "Bus error" : "Segmentation fault";
        return conclude(
            inquiry, CAUSE_UNKNOWN, CONFIDENCE_POSSIBLE,
            signal_code_is(inquiry, "SI_TKILL", "SI_USER")
                ? "%s raised the signal itself; no instruction faulted."
                : "%s made an invalid access to memory, at an address that was not recorded.",
            inquiry->actor);
    }
    inquiry->headline = signal ?: "Crash";
    return conclude(inquiry, CAUSE_UNKNOWN, CONFIDENCE_POSSIBLE,
                    "The process died%s%s, and nothing shows why.", signal ? " of " : "",
                    signal ?: "");
}
