#include "logs/formats/apple/exception.h"

#include "logs/parse/facts.h"
#include "logs/parse/memory_map.h"
#include "logs/parse/pattern.h"
#include "logs/parse/registers.h"
#include "names/roles.h"

void apple_read_exception(struct report *report, struct slice type, struct slice signal)
{
    log_add_detail(report, "exception", type);
    if (slice_starts_with(signal, "SIG"))
        report->signal.name = report_text(report, slice_before(signal, " "));
}

bool apple_read_code(struct report *report, struct slice text)
{
    struct match match;
    if (pattern_find(text, "KERN_%w at %x", &match)) {
        report->signal.code =
            arena_format(&report->arena, "KERN_%.*s", SLICE_ARGUMENTS(match.text[0]));
        report->signal.address = log_read_address(report, match.text[1]);
    } else if (pattern_find_any(text, WORDS("EXC_I386_%w,", "EXC_I386_%w"), &match)) {
        report->signal.code =
            arena_format(&report->arena, "EXC_I386_%.*s", SLICE_ARGUMENTS(match.text[0]));
    } else if (pattern_find(text, " at 0x%x", &match)) {
        report->signal.address = log_read_address(report, match.text[0]);
    } else {
        return false;
    }
    return true;
}

/* "--> STACK GUARD 7fff51dea000-7fff555ea000 [ 56.0M] ---/rwx SM=NUL stack guard for thread 0" */
bool apple_read_region(struct report *report, struct slice line)
{
    struct match match;
    if (!slice_skip(&line, "--->") && !slice_skip(&line, "-->"))
        return false;
    if (!pattern_match(line, "%s %x-%x [%s] %w/%w SM=%w%s", &match)) {
        report->fault.unmapped = true;
        return true;
    }
    struct slice detail = slice_trim(match.text[7]);
    report->fault.mapping = (struct mapping){
        .path = report_text(report, slice_contains(detail, "/") ? detail : match.text[0]),
        .start = KNOWN(match.number[1]),
        .end = KNOWN(match.number[2]),
        .permissions = report_text(report, match.text[4]),
    };
    return true;
}

void apple_read_message(struct report *report, struct slice line)
{
    if (!slice_is(slice_trim(line), "abort() called"))
        log_add_message(report, MESSAGE_FATAL, line);
}

void apple_finish(struct report *report)
{
    /*
     * A handler took the fault and then aborted. Darwin sends SIGBUS for a protected page, unless
     * that page guards a stack.
     */
    if (string_equals(pairs_get(&report->details, "exception"), "EXC_BAD_ACCESS") &&
        string_equals(report->signal.name, "SIGABRT")) {
        bool is_guard =
            slice_contains_ignoring_case(slice_of(report->fault.mapping.path), "stack guard");
        bool is_bus = report->signal.code && !is_guard &&
                      !string_is_any(report->signal.code, "KERN_INVALID_ADDRESS", "EXC_I386_GPFLT");
        report->signal.name = is_bus ? "SIGBUS" : "SIGSEGV";
        report_add_note(
            report, "A handler aborted after the fault, so the registers are those of the abort.");
    }
    report->process.os = report->process.os ?: "macos";
    log_place_frames(report);

    struct thread *thread = report_failing_thread(report);
    if (thread) {
        thread_mark_handler(thread);
        log_describe_fault(report, thread, NULL);
    }
}
