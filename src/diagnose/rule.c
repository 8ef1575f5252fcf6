#include "diagnose/rule.h"

#include "names/dialect.h"
#include "names/labels.h"
#include "names/roles.h"
#include "names/test_runner.h"

bool frame_hides_native_code(const struct inquiry *inquiry, const struct frame *frame)
{
    return frame == inquiry->top && inquiry->report->kind == KIND_CRASH &&
           (frame->language == LANGUAGE_PYTHON || frame->language == LANGUAGE_RUBY);
}

/*
 * A fault just inside a runtime's interface for native code, such as a JNI function, is as a rule
 * its caller's doing, like one in strlen. Returns that caller, or else the runtime's frame.
 */
static const struct frame *blame_native_caller(const struct thread *thread,
                                               const struct frame *inside)
{
    enum { DEEPEST_CALL = 4 };
    const struct frame *user = thread_application_frame(thread);
    size_t depth = 0;
    for (const struct frame *frame = inside; user && frame <= user; frame++) {
        depth += frame < user && !frame->inlined;
        if (frame_is_managed(frame) || frame->trampoline || depth > DEEPEST_CALL)
            return inside;
    }
    return user ?: inside;
}

/* A thread that waits in a language's own library says more by that than by its native frames. */
static const struct frame *waiting_frame(const struct thread *thread)
{
    const struct frame *user = thread_user_frame(thread);
    vector_for_each (frame, &thread->frames)
        if (!user && frame_is_managed(frame))
            return frame;
    return user;
}

void inquiry_focus(struct inquiry *inquiry, const struct thread *thread)
{
    static const struct thread no_thread;
    inquiry->report->diagnosis.subject = thread;
    inquiry->thread = thread ?: &no_thread;
    inquiry->top = thread_top_frame(inquiry->thread);
    inquiry->blamed = report_is_snapshot(inquiry->report) ? waiting_frame(inquiry->thread) : NULL;
    if (!inquiry->blamed)
        inquiry->blamed = thread_blamed_frame(inquiry->thread);
    if (inquiry->blamed && inquiry->blamed->role == ROLE_RUNTIME &&
        report_is_first_hand(inquiry->report))
        inquiry->blamed = blame_native_caller(inquiry->thread, inquiry->blamed);

    const struct frame *frame = inquiry->blamed ?: inquiry->top;
    if (frame && frame->function && frame_hides_native_code(inquiry, frame))
        inquiry->actor = say(inquiry, "Native code under %s", frame->function);
    else if (frame && frame->function && inquiry->top && inquiry->top->language == LANGUAGE_JIT &&
             !inquiry->top->function && inquiry->report->kind == KIND_CRASH)
        inquiry->actor = say(inquiry, "Generated code under %s", frame->function);
    else if (frame && frame->function)
        inquiry->actor = label_function(&inquiry->report->arena, frame);
    else if (frame && frame->module)
        inquiry->actor =
            say(inquiry, "Code in %s",
                frame_is_platform(frame) ? frame->package : path_basename(frame->module));
    else
        inquiry->actor = "The process";
}

bool conclude(struct inquiry *inquiry, enum cause cause, enum confidence confidence,
              const char *summary, ...)
{
    struct diagnosis *diagnosis = &inquiry->report->diagnosis;
    diagnosis->cause = cause;
    diagnosis->confidence = confidence;

    va_list arguments;
    va_start(arguments, summary);
    diagnosis->summary = arena_vformat(&inquiry->report->arena, summary, arguments);
    va_end(arguments);
    return true;
}

__attribute__((format(printf, 4, 0))) static void insert_sentence(struct report *report,
                                                                  string_list *list, size_t index,
                                                                  const char *format,
                                                                  va_list arguments)
{
    const char *sentence = arena_vformat(&report->arena, format, arguments);
    if (!string_list_contains(list, sentence))
        *vector_insert(&report->arena, list, index) = sentence;
}

void add_evidence(struct inquiry *inquiry, const char *format, ...)
{
    string_list *evidence = &inquiry->report->diagnosis.evidence;
    va_list arguments;
    va_start(arguments, format);
    insert_sentence(inquiry->report, evidence, evidence->count, format, arguments);
    va_end(arguments);
}

void add_next_step(struct inquiry *inquiry, const char *format, ...)
{
    string_list *steps = &inquiry->report->diagnosis.next_steps;
    va_list arguments;
    va_start(arguments, format);
    insert_sentence(inquiry->report, steps, steps->count, format, arguments);
    va_end(arguments);
}

void add_first_step(struct inquiry *inquiry, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    insert_sentence(inquiry->report, &inquiry->report->diagnosis.next_steps, 0, format, arguments);
    va_end(arguments);
}

const char *find_message(const struct inquiry *inquiry, enum message_origin origin,
                         const char *const *words)
{
    vector_for_each (message, &inquiry->report->messages)
        if ((origin == MESSAGE_UNKNOWN || message->origin == origin) &&
            slice_contains_any(slice_of(message->text), words))
            return message->text;
    return NULL;
}

const char *last_words(const struct inquiry *inquiry)
{
    return find_message(inquiry, MESSAGE_FATAL, WORDS(""));
}

const struct frame *find_frame(const struct inquiry *inquiry, const char *const *functions)
{
    vector_for_each (frame, &inquiry->thread->frames)
        if (!frame->handler && slice_is_any(slice_of(frame->function), functions))
            return frame;
    return NULL;
}

bool is_memory_fault(const struct inquiry *inquiry)
{
    return signal_is(inquiry, "SIGSEGV", "SIGBUS", "EXC_BAD_ACCESS", "EXCEPTION_ACCESS_VIOLATION",
                     "EXCEPTION_IN_PAGE_ERROR") ||
           signal_code_is(inquiry, "KERN_INVALID_ADDRESS", "KERN_PROTECTION_FAILURE");
}

struct number fault_address(const struct inquiry *inquiry)
{
    const struct report *report = inquiry->report;
    if (report->fault.address.known)
        return report->fault.address;
    /* A general-protection fault has no address, and the system reports 0. */
    bool meaningless =
        signal_code_is(inquiry, "SI_KERNEL", "SI_USER", "SI_TKILL", "EXC_I386_GPFLT");
    return meaningless && report->signal.address.value == 0 ? (struct number){0}
                                                            : report->signal.address;
}

const char *say(const struct inquiry *inquiry, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(&inquiry->report->arena, format, arguments);
    va_end(arguments);
    return text;
}

const char *say_without_full_stop(const struct inquiry *inquiry, const char *message)
{
    struct slice text = slice_of(message);
    slice_drop_suffix(&text, ".");
    return say(inquiry, "%.*s", SLICE_ARGUMENTS(text));
}

const char *say_on_linux(const struct inquiry *inquiry)
{
    return string_equals(inquiry->report->process.os ?: "linux", "linux") ? "" : ", on Linux";
}

const char *say_path(const struct inquiry *inquiry, const char *path)
{
    return path_relative_to(path, inquiry->report->process.directory);
}

const char *say_run_line(const struct inquiry *inquiry, const char *flags)
{
    enum { LONGEST_COMMAND = 200 };
    const struct process *process = &inquiry->report->process;
    AUTO_BUFFER struct buffer command = {0};
    string_list test = report_test_command(&inquiry->report->arena, inquiry->report);
    if (test.count > 0)
        text_add_command(&command, &test);
    else if (process_is_worker(process))
        buffer_add(&command, "COMMAND");
    else
        text_add_command(&command, &process->command);
    if (command.size == 0 || command.size > LONGEST_COMMAND || strchr(command.data, '`')) {
        const char *program = process->executable ?: process->name;
        if (!program)
            program = report_usual_program(inquiry->report);
        buffer_truncate(&command, 0);
        text_add_shell_word(&command, program ?: "PROGRAM");
        buffer_add(&command, " ARGUMENTS");
    }
    return say(inquiry, "`inquest run %s%s-- %s`", flags ?: "", flags ? " " : "", command.data);
}
