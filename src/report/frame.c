#include "report/frame.h"

#include "report/fields.h"

#define LANGUAGE_NAME(id, name, managed) [LANGUAGE_##id] = (name),
static const char *const language_names[] = {LANGUAGES(LANGUAGE_NAME)};

#define LANGUAGE_IS_MANAGED(id, name, managed) [LANGUAGE_##id] = (managed),
static const bool managed_languages[] = {LANGUAGES(LANGUAGE_IS_MANAGED)};

static const char *const role_names[] = {
    [ROLE_USER] = "user",     [ROLE_LIBRARY] = "library", [ROLE_STANDARD] = "standard-library",
    [ROLE_SYSTEM] = "system", [ROLE_RUNTIME] = "runtime", [ROLE_GLUE] = "glue",
};

static const char *const part_names[] = {
    [PART_ABORT] = "abort",       [PART_ALLOCATOR] = "allocator",
    [PART_STARTUP] = "start-up",  [PART_WAITING] = "waiting",
    [PART_HANDLER] = "handler",   [PART_TRAMPOLINE] = "trampoline",
    [PART_EXIT] = "exit",         [PART_COMMUNICATION] = "communication",
    [PART_MATCHING] = "matching",
};

static const char *const found_by_names[] = {
    [FOUND_BY_CONTEXT] = "context",
    [FOUND_BY_CFI] = "cfi",
    [FOUND_BY_INSTRUCTIONS] = "instructions",
    [FOUND_BY_FRAME_POINTER] = "frame-pointer",
    [FOUND_BY_RUNTIME] = "runtime",
    [FOUND_BY_SCAN] = "scan",
    [FOUND_BY_LOG] = "log",
};

static const struct field recursion_fields[] = {
    FIELD(recursion, frames, INTEGER, "How many frames repeat, this one first."),
    FIELD(recursion, times, INTEGER, "How often they stand in a row in the real stack."),
};
static const struct record recursion_record = RECORD(recursion);

static const struct field frame_fields[] = {
    FIELD(frame, function, TEXT, "Demangled and qualified, without parameters."),
    FIELD(frame, symbol, TEXT, "The raw name, where it differs."),
    FIELD(frame, language, CHOICE, "The source language.", CHOICES(language_names)),
    FIELD(frame, module, TEXT, "The program or library.", .privacy = PRIVACY_PATH),
    FIELD(frame, archive, TEXT, "The static library that the module has this code from."),
    FIELD(frame, address, ADDRESS, "The return address, or where the thread stopped."),
    FIELD(frame, module_offset, ADDRESS, "The address less the module's base."),
    FIELD(frame, symbol_offset, ADDRESS, "The address less the function's start."),
    FIELD(frame, file, TEXT, "The source file.", .privacy = PRIVACY_PATH),
    FIELD(frame, line, INTEGER, "The line in that file."),
    FIELD(frame, source_line, TEXT, "The text of that line.", .privacy = PRIVACY_CODE),
    FIELD(frame, arguments, PAIRS, "Short arguments, by name.", .privacy = PRIVACY_LOCALS),
    FIELD(frame, found_by, CHOICE, "How far to trust the frame.", CHOICES(found_by_names)),
    FIELD(frame, inlined, FLAG, "It was inlined into the next frame."),
    FIELD(frame, interrupted, FLAG, "Its address is where it stopped, not a return address."),
    FIELD(frame, handler, FLAG, "It is the crash handler's, or the signal trampoline."),
    FIELD(frame, trampoline, FLAG, "It is a signal trampoline: the next frame took a signal."),
    FIELD(frame, native_method, FLAG, "It is a managed method written in native code."),
    FIELD(frame, compiled, FLAG, "It is a managed method running as JIT-compiled code."),
    FIELD(frame, in_open_loop, FLAG,
          "Its line of Python is in a `while` with no count or deadline."),
    FIELD(frame, recursion, RECORD, "A folded recursion starts here.", .record = &recursion_record),
    FIELD(frame, omitted_after, INTEGER, "How many frames were left out after this one."),
    FIELD(frame, role, CHOICE, "Whose code it is.", CHOICES(role_names)),
    FIELD(frame, part, CHOICE, "The part that it plays in any program.", CHOICES(part_names)),
    FIELD(frame, package, TEXT, "The package, runtime or system library that it belongs to."),
    FIELD(frame, package_version, TEXT, "The version of that package."),
};
const struct record frame_record = RECORD(frame);

bool frame_is_managed(const struct frame *frame)
{
    return managed_languages[frame->language];
}

const char *role_name(enum role role)
{
    return role_names[role];
}

const char *part_name(enum part part)
{
    return part_names[part];
}
