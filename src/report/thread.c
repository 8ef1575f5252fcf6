#include "report/thread.h"

#include "report/fields.h"

#include <ctype.h>
#include <strings.h>

static const char *const language_names[] = {
    [LANGUAGE_C] = "c",
    [LANGUAGE_CXX] = "c++",
    [LANGUAGE_RUST] = "rust",
    [LANGUAGE_GO] = "go",
    [LANGUAGE_FORTRAN] = "fortran",
    [LANGUAGE_OBJECTIVE_C] = "objective-c",
    [LANGUAGE_SWIFT] = "swift",
    [LANGUAGE_ASSEMBLY] = "assembly",
    [LANGUAGE_PYTHON] = "python",
    [LANGUAGE_JAVA] = "java",
    [LANGUAGE_RUBY] = "ruby",
    [LANGUAGE_JULIA] = "julia",
    [LANGUAGE_JIT] = "jit",
};

static const char *const language_titles[] = {
    [LANGUAGE_UNKNOWN] = "native",   [LANGUAGE_C] = "C",         [LANGUAGE_CXX] = "C++",
    [LANGUAGE_RUST] = "Rust",        [LANGUAGE_GO] = "Go",       [LANGUAGE_FORTRAN] = "Fortran",
    [LANGUAGE_OBJECTIVE_C] = "ObjC", [LANGUAGE_SWIFT] = "Swift", [LANGUAGE_ASSEMBLY] = "asm",
    [LANGUAGE_PYTHON] = "Python",    [LANGUAGE_JAVA] = "Java",   [LANGUAGE_RUBY] = "Ruby",
    [LANGUAGE_JULIA] = "Julia",      [LANGUAGE_JIT] = "JIT",
};

static const char *const found_by_names[] = {
    [FOUND_BY_CONTEXT] = "context",
    [FOUND_BY_CFI] = "cfi",
    [FOUND_BY_FRAME_POINTER] = "frame-pointer",
    [FOUND_BY_RUNTIME] = "runtime",
    [FOUND_BY_SCAN] = "scan",
    [FOUND_BY_LOG] = "log",
};

static const char *const owner_state_names[] = {
    [OWNER_EXITED] = "exited",
    [OWNER_LOST_IN_FORK] = "lost-in-fork",
    [OWNER_OTHER_PROCESS] = "other-process",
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
    FIELD(frame, recursion, RECORD, "A folded recursion starts here.", .record = &recursion_record),
    FIELD(frame, omitted_after, INTEGER, "How many frames were left out after this one."),
};
const struct record frame_record = RECORD(frame);

static const struct field lock_fields[] = {
    FIELD(lock, kind, TEXT, "What sort of lock it is."),
    FIELD(lock, id, TEXT, "Its identity within the report."),
    FIELD(lock, name, TEXT, "Its variable, class or file.", .privacy = PRIVACY_PATH),
    FIELD(lock, owner, INTEGER, "The id of the thread, or other process, that holds it."),
    FIELD(lock, owner_state, CHOICE, "Why the owner is not among the threads.",
          CHOICES(owner_state_names)),
    FIELD(lock, shared, FLAG, "It is held or wanted for reading."),
    FIELD(lock, timed, FLAG, "The wait has a time limit."),
};
const struct record lock_record = RECORD(lock);

static const struct field system_call_fields[] = {
    FIELD(system_call, name, TEXT, "The call."),
    FIELD(system_call, object, TEXT, "What it waits on.", .privacy = PRIVACY_FREE),
    FIELD(system_call, timed, FLAG, "The wait has a time limit."),
};
static const struct record system_call_record = RECORD(system_call);

static const struct field samples_fields[] = {
    FIELD(samples, taken, INTEGER, "How many snapshots were taken."),
    FIELD(samples, running, INTEGER, "In how many the thread was running."),
    FIELD(samples, steady_frames, INTEGER, "How many outermost frames were the same in all."),
    FIELD(samples, cpu_percent, INTEGER, "The share of a CPU that it used meanwhile."),
};
static const struct record samples_record = RECORD(samples);

static const struct field thread_fields[] = {
    FIELD(thread, id, INTEGER, "The system's id; failing that, the runtime's."),
    FIELD(thread, handle, TEXT, "The runtime's own identifier."),
    FIELD(thread, name, TEXT, "Its name.", .privacy = PRIVACY_FREE),
    FIELD(thread, state, TEXT, "Its state, in the runtime's or the system's words."),
    FIELD(thread, failing, FLAG, "It crashed, or is part of the deadlock."),
    FIELD(thread, task, FLAG, "It is a suspended task and not a thread."),
    FIELD(thread, daemon, FLAG, "It is a daemon thread."),
    FIELD(thread, registers, REGISTERS, "For the thread that crashed, the values at the fault."),
    FIELD(thread, stack_start, ADDRESS, "The lowest usable address of its stack."),
    FIELD(thread, stack_end, ADDRESS, "The address just above its stack."),
    FIELD(thread, stack_damaged, FLAG, "A return address on its stack was overwritten."),
    FIELD(thread, system_call, RECORD, "The call that blocks it.", .record = &system_call_record),
    FIELD(thread, cpu_ms, NUMBER, "The CPU time that it has used, in milliseconds."),
    FIELD(thread, samples, RECORD, "How it moved over time.", .record = &samples_record),
    FIELD(thread, waits_for, RECORD, "The lock that it waits for.", .record = &lock_record),
    FIELD(thread, holds, RECORDS, "The locks that it holds.", .record = &lock_record),
    FIELD(thread, frames, RECORDS, "Its stack, innermost first.", .record = &frame_record),
};
const struct record thread_record = RECORD(thread);

void thread_set_register(struct arena *arena, struct thread *thread, struct slice name,
                         uint64_t value)
{
    vector_for_each (known, &thread->registers) {
        if (strlen(known->name) == name.size && !strncasecmp(known->name, name.data, name.size)) {
            known->value = value;
            return;
        }
    }
    char *lower = arena_slice(arena, name);
    for (char *c = lower; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    *vector_push(arena, &thread->registers) = (struct register_value){lower, value};
}

static struct number first_register(const struct thread *thread, const char *const *names)
{
    for (; *names; names++)
        vector_for_each (known, &thread->registers)
            if (string_equals(known->name, *names))
                return KNOWN(known->value);
    return (struct number){0};
}

struct number thread_register(const struct thread *thread, const char *name)
{
    return first_register(thread, WORDS(name));
}

struct number thread_stack_pointer(const struct thread *thread)
{
    return first_register(thread, WORDS("rsp", "esp", "sp"));
}

struct number thread_program_counter(const struct thread *thread)
{
    return first_register(thread, WORDS("rip", "eip", "pc", "nip"));
}

const struct frame *thread_top_frame(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (!frame->handler)
            return frame;
    return NULL;
}

bool frame_is_managed(const struct frame *frame)
{
    return frame->language >= LANGUAGE_PYTHON && frame->language <= LANGUAGE_JULIA;
}

bool lock_is_join(const struct lock *lock)
{
    return string_contains(lock->kind, "join") || string_ends_with(lock->kind, " thread") ||
           string_equals(lock->kind, "task");
}

bool lock_is_interpreters(const struct lock *lock)
{
    return string_equals(lock->kind, "GIL") || string_ends_with(lock->kind, "VM lock");
}

const char *language_title(enum language language)
{
    return language_titles[language];
}
