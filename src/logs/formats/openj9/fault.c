#include "logs/formats/openj9/fault.h"

#include "logs/formats/java.h"
#include "logs/parse/memory_map.h"
#include "logs/parse/native_frame.h"
#include "logs/parse/pattern.h"
#include "logs/parse/registers.h"
#include "logs/parse/signals.h"
#include "logs/parse/stack.h"

static const struct {
    const char *key;
    size_t offset;
} numbers[] = {
    /* J9Generic_Signal_Number is the VM's own numbering, and not the system's. */
    {"Signal_Number", offsetof(struct j9_fault, signal)},
    {"Signal_Code", offsetof(struct j9_fault, code)},
    {"Windows_ExceptionCode", offsetof(struct j9_fault, windows_code)},
    {"Module_base_address", offsetof(struct j9_fault, module_base)},
};

static const struct {
    const char *key;
    enum access access;
} addresses[] = {
    {"InaccessibleAddress", ACCESS_UNKNOWN},
    {"InaccessibleReadAddress", ACCESS_READ},
    {"InaccessibleWriteAddress", ACCESS_WRITE},
};

static bool read_number(struct j9_fault *fault, struct report *report, struct slice key,
                        struct slice value)
{
    struct match match;
    if (!pattern_match(value, "%x", &match) || match.text[0].size % 8 != 0)
        return false;
    array_for_each (number, numbers) {
        if (slice_is(key, number->key)) {
            *(struct number *)((char *)fault + number->offset) = KNOWN(match.number[0]);
            return true;
        }
    }
    /* The handlers' addresses come first, and show how wide a whole one is. */
    if (slice_is(key, "Handler1"))
        fault->address_digits = match.text[0].size;
    array_for_each (address, addresses) {
        if (slice_is(key, address->key) && match.text[0].size >= fault->address_digits) {
            report->signal.address = KNOWN(match.number[0]);
            report->fault.access = address->access;
            return true;
        }
    }
    return false;
}

bool j9_fault_read(struct j9_fault *fault, struct report *report, struct slice key,
                   struct slice value)
{
    if (slice_is(key, "Module")) {
        fault->module = report_text(report, value);
    } else if (slice_is(key, "Symbol")) {
        fault->symbol = report_text(report, value);
    } else if (slice_is_any(key, WORDS("Method_being_compiled", "Method being compiled"))) {
        report->jvm.compiler = "JIT";
        report->jvm.compile_task = java_method_name(report, value);
    } else if (slice_is_any(key, WORDS("Compiled_method", "Compiled method"))) {
        if (slice_contains(value, "(")) /* or else the name was cut short */
            fault->compiled_method = java_method_name(report, value);
    } else {
        return read_number(fault, report, key, value) ||
               slice_starts_with_any(key, WORDS("J9Generic_Signal", "Handler", "Error_Value",
                                                "ExceptionAddress", "ContextFlags", "Offset_in_DLL",
                                                "Symbol_address"));
    }
    return true;
}

static void name_signal(const struct j9_fault *fault, struct report *report)
{
    struct signal *signal = &report->signal;
    if (fault->windows_code.known) {
        report->process.os = "windows";
        signal->name = log_windows_exception_name(fault->windows_code.value);
    } else if (fault->signal.known) {
        signal->name =
            log_signal_name(report->process.os, (int64_t)fault->signal.value) ?: signal->name;
    }
    if (fault->code.known && signal->name)
        signal->code =
            log_signal_code_name(report->process.os, signal->name, (int32_t)fault->code.value);
    if (log_signal_was_sent(signal))
        signal->address = (struct number){0};
}

static struct frame faulting_frame(const struct j9_fault *fault, struct report *report,
                                   struct number pc)
{
    struct frame frame = {
        .address = pc, .module = fault->module, .found_by = FOUND_BY_LOG, .interrupted = true};
    if (pc.known && fault->module_base.known)
        frame.module_offset = KNOWN(pc.value - fault->module_base.value);
    if (fault->compiled_method) {
        frame.function = fault->compiled_method;
        frame.language = LANGUAGE_JAVA;
        frame.compiled = true;
    } else if (fault->symbol) {
        native_frame_set_symbol(report, &frame, slice_of(fault->symbol));
    }
    return frame;
}

/* A stack may begin in the VM's signal handler, at the fault, or lack the faulting frame. */
static void find_faulting_frame(const struct j9_fault *fault, struct report *report,
                                struct thread *thread)
{
    struct number pc = thread_program_counter(thread);
    frame_list *frames = &thread->frames;
    for (size_t i = 0; pc.known && i < frames->count; i++) {
        if (frames->items[i].address.known && frames->items[i].address.value == pc.value) {
            if (i > 0)
                log_mark_handler_through(thread, i - 1);
            frames->items[i].interrupted = true;
            if (!frames->items[i].function && (fault->symbol || fault->compiled_method))
                frames->items[i] = faulting_frame(fault, report, pc);
            return;
        }
    }
    size_t index = 0;
    while (index < frames->count && frames->items[index].handler)
        index++;
    bool is_listed = index < frames->count && fault->module && !pc.known &&
                     string_equals(path_basename(fault->module), frames->items[index].module);
    if (!is_listed && (pc.known || fault->module))
        *vector_insert(&report->arena, frames, index) = faulting_frame(fault, report, pc);
}

void j9_fault_finish(struct j9_fault *fault, struct report *report, struct thread *thread)
{
    thread->failing = true;
    thread->registers = fault->context.registers;
    name_signal(fault, report);
    find_faulting_frame(fault, report, thread);
    if (fault->module)
        log_add_module(report, slice_of(fault->module), fault->module_base, (struct number){0});
    log_place_frames(report);
    log_describe_fault(report, thread, NULL);
}

bool j9_read_native_frame(struct report *report, struct slice line, struct frame *frame)
{
    struct match match;
    /* Windows has the place first: "symbol+0x98 (file.c:12, 0x7FFD3C8E2225 [j9vm29+0x2225])". */
    if (pattern_match(line, "%S(%w:%d, 0x%x [%s", &match)) {
        frame->file = report_text(report, match.text[1]);
        frame->line = (int64_t)match.number[2];
        match.number[1] = match.number[3];
        match.text[2] = match.text[4];
    } else if (!pattern_match(line, "%S(0x%x%s", &match) ||
               !slice_starts_with_any(match.text[2], WORDS(" [", ")"))) {
        return false;
    }
    frame->address = KNOWN(match.number[1]);
    native_frame_set_symbol(report, frame, slice_trim(match.text[0]));

    struct slice place = slice_trim(match.text[2]);
    slice_skip(&place, "[");
    if (pattern_match(place, "%s+0x%x]", &match) && match.text[0].size > 0 &&
        !slice_is(match.text[0], "<unknown>")) {
        frame->module = report_text(report, match.text[0]);
        frame->module_offset = KNOWN(match.number[1]);
    }
    return true;
}

void j9_read_event(struct report *report, struct slice event, struct slice detail)
{
    if (slice_is_any(event, WORDS("gpf", "abort", "traceassert"))) {
        report->kind = KIND_CRASH;
        if (slice_is(event, "abort"))
            report->signal.name = report->signal.name ?: "SIGABRT";
        if (slice_is(event, "traceassert"))
            report->jvm.internal_error = report->jvm.internal_error ?: "a trace assertion";
    } else if (slice_contains(detail, "OutOfMemoryError")) {
        struct match match;
        java_set_out_of_memory(report, pattern_match(detail, "%s\" \"%s\"", &match) ? match.text[1]
                                                                                    : SLICE(""));
    } else if (report->kind == KIND_DUMP) {
        report->source.trigger = slice_is(event, "user") ? "SIGQUIT" : report_text(report, event);
    }
}
