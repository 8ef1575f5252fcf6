/* The runtime libraries of gfortran and Intel Fortran, on a signal or a runtime error. */
#include "logs/parse/layout.h"
#include "logs/parse/pattern.h"
#include "logs/parse/stack.h"

enum { DEEPEST_TRAMPOLINE = 3, FUNCTION_ALIGNMENT = 16 };

/* A module's procedure is "__basin_MOD_step" to gfortran, and "basin_mp_step_" to Intel's compiler.
 */
static void name_procedures(struct report *report, struct thread *thread)
{
    vector_for_each (frame, &thread->frames) {
        struct match match;
        if (!pattern_match_any(slice_of(frame->function), WORDS("__%s_MOD_%s", "%s_mp_%s"), &match))
            continue;
        if (!string_contains(frame->function, "_MOD_"))
            slice_drop_suffix(&match.text[1], "_");
        frame->symbol = frame->symbol ?: frame->function;
        frame->function = arena_format(&report->arena, "%.*s::%.*s", SLICE_ARGUMENTS(match.text[0]),
                                       SLICE_ARGUMENTS(match.text[1]));
        frame->language = LANGUAGE_FORTRAN;
    }
}

/* gfortran names no modules, and prints each address less one. The trampoline's is aligned. */
static bool is_trampoline(const struct frame *frame)
{
    return string_contains(frame->file, "sigaction.c") ||
           (!frame->function && (frame->address.value + 1) % FUNCTION_ALIGNMENT == 0);
}

static void finish_gfortran(struct report *report, struct thread *thread)
{
    name_procedures(report, thread);
    for (size_t i = MIN(thread->frames.count, DEEPEST_TRAMPOLINE + 1);
         report->signal.name && i-- > 0;) {
        if (is_trampoline(&thread->frames.items[i])) {
            log_mark_handler_through(thread, i);
            return;
        }
    }
    log_mark_handler(thread);
}

static const struct layout gfortran_layout = {
    .lines = LINES(
        {LINE_OPENS, "Program received signal %w: ", {SLOT_SIGNAL}},
        {LINE_OPENS, "Program aborted. Backtrace:", .signal = "SIGABRT"},
        {LINE_OPENS, "Fortran runtime error: %s", .quoted = MESSAGE_FATAL},
        {LINE_OPENS, "In file '%s', around line %d: Error allocating %s", .quoted = MESSAGE_FATAL},
        {LINE_OPENS, "Operating system error: Cannot allocate memory", .quoted = MESSAGE_FATAL},
        {LINE_OPENS, "Error termination. Backtrace:"}, {LINE_STACK, "Backtrace for this error:"},
        {LINE_FRAME,
         "#%d 0x%x in %s at %S:%d",
         {SLOT_POSITION, SLOT_ADDRESS, SLOT_SYMBOL, SLOT_FILE, SLOT_LINE}},
        {LINE_FRAME, "#%d 0x%x in %w", {SLOT_POSITION, SLOT_ADDRESS, SLOT_SYMBOL}},
        {LINE_FRAME, "#%d %x%$", {SLOT_POSITION, SLOT_ADDRESS}},
        {LINE_PLACE, "at %S:%d%$", {SLOT_FILE, SLOT_LINE}}),
    .product = "fortran",
    .finish = finish_gfortran,
};
DEFINE_LAYOUT_FORMAT(gfortran, .name = "fortran", .patience = 4,
                     .markers = WORDS("Program received signal", "Fortran runtime error",
                                      "Error allocating ", "Operating system error",
                                      ". Backtrace:"));

static bool has_module(const struct thread *thread, const char *part)
{
    vector_for_each (frame, &thread->frames)
        if (slice_contains_ignoring_case(slice_of(frame->module), part))
            return true;
    return false;
}

/* The runtime is linked into the program, without names, and lists itself above the error. */
static void mark_error_reporter(struct thread *thread)
{
    size_t count = 0;
    while (count < thread->frames.count && !thread->frames.items[count].function)
        count++;
    if (count == thread->frames.count || !thread->frames.items[count].line)
        return;
    for (size_t i = 0; i < count; i++)
        thread->frames.items[i].handler = true;
}

static void finish_intel(struct report *report, struct thread *thread)
{
    name_procedures(report, thread);
    /* Weather and chemistry codes call their programs NAME.exe on any system. */
    if (!string_starts_with(report->signal.name, "EXCEPTION_") && !has_module(thread, ".dll"))
        report->process.os = has_module(thread, ".dyli") ? "macos" : "linux";
    if (!report->signal.name)
        mark_error_reporter(thread);
    /* The table cuts short the name of macOS's library, and leaves out that of its trampoline. */
    if (report->signal.name && thread->frames.count > 1 &&
        string_starts_with(thread->frames.items[1].module, "libsystem_platfor"))
        log_mark_handler_through(thread, 1);
    else
        log_mark_handler(thread);
}

/* The table cuts the names of images and routines short. */
static const struct layout intel_fortran_layout = {
    .lines = LINES(
        {LINE_OPENS,
         "forrtl: severe (%d): %s",
         {SLOT_IGNORED, SLOT_SIGNAL},
         .quoted = MESSAGE_FATAL},
        {LINE_OPENS,
         "forrtl: error (%d): %s",
         {SLOT_IGNORED, SLOT_SIGNAL},
         .quoted = MESSAGE_FATAL},
        {LINE_FACT, "forrtl: error (%d): floating ", .signal = "SIGFPE"},
        {LINE_FACT, "forrtl: error (%d): floating divide", .code = "FPE_FLTDIV"},
        {LINE_FACT, "forrtl: error (%d): floating invalid", .code = "FPE_FLTINV"},
        {LINE_FACT, "forrtl: error (%d): floating overflow", .code = "FPE_FLTOVF"},
        {LINE_FACT, "forrtl: %s integer divide by zero", .signal = "SIGFPE", .code = "FPE_INTDIV"},
        {LINE_FACT, "forrtl: %s - access violation", .signal = "EXCEPTION_ACCESS_VIOLATION"},
        {LINE_STACK, "Image PC Routine Line Source"},
        {LINE_FRAME,
         "%w %x %w %d %w%$",
         {SLOT_MODULE, SLOT_ADDRESS, SLOT_SYMBOL, SLOT_LINE, SLOT_FILE}},
        {LINE_FRAME, "%w %x %w Unknown %w%$", {SLOT_MODULE, SLOT_ADDRESS, SLOT_SYMBOL, SLOT_FILE}}),
    .product = "fortran",
    .finish = finish_intel,
};
DEFINE_LAYOUT_FORMAT(intel_fortran, .name = "fortran", .patience = 4, .markers = WORDS("forrtl: "));
