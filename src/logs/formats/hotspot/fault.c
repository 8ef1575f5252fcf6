#include "logs/formats/hotspot/hs_err.h"
#include "logs/parse/pattern.h"
#include "logs/parse/signals.h"

/* The first parameter of a Windows access violation. */
enum { WINDOWS_READ = 0, WINDOWS_WRITE = 1, WINDOWS_EXECUTE = 8 };

/*
 * "si_signo=SIGSEGV: si_errno=0, si_code=1 (SEGV_MAPERR), si_addr=0x18" up to JDK 7, and then
 * "si_signo: 11 (SIGSEGV), si_code: 1 (SEGV_MAPERR), si_addr: 0x18".
 */
static void read_posix_siginfo(struct report *report, struct slice text)
{
    struct signal *signal = &report->signal;
    struct match match;
    if (!signal->name && pattern_find_any(text, WORDS("(SIG%w)", "=SIG%w:"), &match))
        signal->name = arena_format(&report->arena, "SIG%.*s", SLICE_ARGUMENTS(match.text[0]));
    if (pattern_find_any(text, WORDS("si_code: %d (%s)", "si_code=%d (%s)"), &match))
        signal->code =
            slice_contains(match.text[1], "_")
                ? report_text(report, match.text[1])
                : log_signal_code_name(report->process.os, signal->name, (int64_t)match.number[0]);
    if (pattern_find_any(text, WORDS("si_pid: %d", "sent from pid: %d"), &match))
        signal->sender_pid = (int64_t)match.number[0];

    /* Old versions print the field for a signal that was sent too, when it holds something else. */
    if (!log_signal_was_sent(signal) &&
        pattern_find_any(text, WORDS("si_addr: 0x%x", "si_addr=0x%x"), &match))
        signal->address = log_read_address(report, match.text[0]);
}

static void read_windows_siginfo(struct report *report, struct slice text)
{
    struct match match;
    if (!report->signal.name && pattern_find(text, "0x%x", &match))
        report->signal.name = log_windows_exception_name(match.number[0]);
    if (!string_is_any(report->signal.name, "EXCEPTION_ACCESS_VIOLATION",
                       "EXCEPTION_IN_PAGE_ERROR"))
        return;

    uint64_t access = WINDOWS_EXECUTE;
    if (pattern_find(text, "ExceptionInformation=%x %x", &match)) {
        access = match.number[0];
        report->signal.address = log_read_address(report, match.text[1]);
    } else if (pattern_find(text, "address %x", &match)) {
        if (slice_contains_any(text, WORDS("reading", "writing")))
            access = slice_contains(text, "reading") ? WINDOWS_READ : WINDOWS_WRITE;
        report->signal.address = log_read_address(report, match.text[0]);
    } else {
        return;
    }
    /* A general-protection fault is given as a read of the last address, whatever it did. */
    if (report->signal.address.value != UINT64_MAX)
        report->fault.access = access == WINDOWS_READ    ? ACCESS_READ
                               : access == WINDOWS_WRITE ? ACCESS_WRITE
                                                         : ACCESS_EXECUTE;
}

/* "0x00007fa39579dfa1: 45 0f b6 75 00 ...", in rows of 16 bytes round the pc. */
static bool read_code_row(struct hs_err *log, struct slice line)
{
    struct match match;
    slice_skip(&line, "=>");
    if (!pattern_match(line, "0x%x:%s", &match)) {
        log->list = HS_ERR_NO_LIST;
        return false;
    }
    uint64_t skip = log->pc.value + log->code.size - match.number[0];
    if (log->pc.known && skip < LOG_CODE_LIMIT)
        log_code_add(&log->code, match.text[1], skip);
    return true;
}

bool hs_err_read_fault(struct hs_err *log, struct slice line)
{
    struct match match;
    if (slice_skip(&line, "siginfo:")) {
        if (slice_contains(line, "si_signo"))
            read_posix_siginfo(log->report, line);
        else
            read_windows_siginfo(log->report, line);
        return true;
    }
    if (pattern_match(line, "Instructions: (pc=%x)", &match)) {
        log->pc = KNOWN(match.number[0]);
        log->list = HS_ERR_INSTRUCTIONS;
        return true;
    }
    if (log->list == HS_ERR_INSTRUCTIONS && read_code_row(log, line))
        return true;
    if (pattern_match(line, "0x%x: %x", &match)) {
        if (match.number[0] == thread_stack_pointer(hs_err_thread(log)).value)
            log->top_of_stack = KNOWN(match.number[1]);
        return true;
    }
    return slice_contains(line, "=0x") && log_read_registers(log->report, hs_err_thread(log), line);
}

void hs_err_finish_fault(struct hs_err *log)
{
    struct report *report = log->report;
    struct thread *thread = hs_err_thread(log);
    /* Some logs have no registers but the two that their other lines give. */
    const char *prefix = string_equals(report->process.arch, "x86_64") ? "r"
                         : string_equals(report->process.arch, "x86")  ? "e"
                                                                       : NULL;
    if (log->pc.known && !thread_program_counter(thread).known)
        thread_set_register(&report->arena, thread,
                            slice_of(prefix ? arena_format(&report->arena, "%sip", prefix) : "pc"),
                            log->pc.value);
    if (log->pc.known && log->sp.known && !thread_stack_pointer(thread).known)
        thread_set_register(&report->arena, thread,
                            slice_of(arena_format(&report->arena, "%ssp", prefix ?: "")),
                            log->sp.value);
    log_describe_fault(report, thread, &log->code);
}

/* A call leaves its return address on top of the stack on x86, and in a register elsewhere. */
void hs_err_find_jump_origin(struct hs_err *log)
{
    struct report *report = log->report;
    struct thread *thread = hs_err_thread(log);
    frame_list *frames = &thread->frames;
    if (report->fault.access != ACCESS_EXECUTE || frames->count == 0 || frames->items[0].module ||
        frames->items[0].function || (frames->count > 1 && frames->items[1].module))
        return;

    struct frame caller = {.address = log->top_of_stack, .found_by = FOUND_BY_SCAN};
    if (!string_starts_with(report->process.arch, "x86")) {
        caller.address = thread_register(thread, "lr");
        if (!caller.address.known && string_equals(report->process.arch, "aarch64"))
            caller.address = thread_register(thread, "r30");
    }
    log_place_frame(report, &caller);
    if (caller.module)
        *vector_insert(&report->arena, frames, 1) = caller;
}
