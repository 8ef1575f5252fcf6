#include "diagnose/rule.h"

#include "names/dialect.h"
#include "names/labels.h"
#include "names/roles.h"
#include "names/test_runner.h"

bool frame_hides_native_code(const struct judgement *judgement, const struct frame *frame)
{
    return frame == judgement->top && judgement->report->kind == KIND_CRASH &&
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

/* A lambda that was inlined into std::thread's template leaves no other frame of the program's. */
static const struct frame *instantiated_frame(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (!frame->handler && !frame->part && frame->role == ROLE_STANDARD &&
            frame->language == LANGUAGE_CXX && frame->module)
            return frame;
    return NULL;
}

/* A jump to where there is no code is the caller's doing, whoever's data lies there. */
static const struct frame *blame_jumper(const struct judgement *judgement)
{
    const struct frame *top = judgement->top, *last = vector_last(&judgement->thread->frames);
    const struct fault *fault = &judgement->report->fault;
    if (top == last || fault->access != ACCESS_EXECUTE || !top->address.known ||
        top->address.value != fault->address.value)
        return top;
    struct thread callers = {.frames = {(struct frame *)top + 1, (size_t)(last - top)}};
    return thread_blamed_frame(&callers) ?: top;
}

void judgement_focus(struct judgement *judgement, const struct thread *thread)
{
    static const struct thread no_thread;
    judgement->report->diagnosis.subject = thread;
    judgement->thread = thread ?: &no_thread;
    judgement->top = thread_top_frame(judgement->thread);
    judgement->blamed =
        report_is_snapshot(judgement->report) ? waiting_frame(judgement->thread) : NULL;
    if (!judgement->blamed)
        judgement->blamed = thread_blamed_frame(judgement->thread);
    if (judgement->blamed && judgement->blamed == judgement->top)
        judgement->blamed = blame_jumper(judgement);
    if (!judgement->blamed && judgement->report->kind == KIND_CRASH)
        judgement->blamed = instantiated_frame(judgement->thread);
    if (judgement->blamed && judgement->blamed->role == ROLE_RUNTIME &&
        report_is_first_hand(judgement->report))
        judgement->blamed = blame_native_caller(judgement->thread, judgement->blamed);

    const struct frame *frame = judgement->blamed ?: judgement->top;
    if (frame && frame->function && frame_hides_native_code(judgement, frame))
        judgement->actor = say(judgement, "Native code under %s", frame->function);
    else if (frame && frame->function && judgement->top &&
             judgement->top->language == LANGUAGE_JIT && !judgement->top->function &&
             judgement->report->kind == KIND_CRASH)
        judgement->actor = say(judgement, "Generated code under %s", frame->function);
    else if (frame && frame->function)
        judgement->actor = label_function(&judgement->report->arena, frame);
    else if (frame && frame->module)
        judgement->actor =
            say(judgement, "Code in %s",
                frame_is_platform(frame) ? frame->package : path_basename(frame->module));
    else
        judgement->actor = "The process";
}

bool conclude(struct judgement *judgement, enum cause cause, enum confidence confidence,
              const char *summary, ...)
{
    struct diagnosis *diagnosis = &judgement->report->diagnosis;
    diagnosis->cause = cause;
    diagnosis->confidence = confidence;

    va_list arguments;
    va_start(arguments, summary);
    diagnosis->summary = arena_vformat(&judgement->report->arena, summary, arguments);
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

void add_evidence(struct judgement *judgement, const char *format, ...)
{
    string_list *evidence = &judgement->report->diagnosis.evidence;
    va_list arguments;
    va_start(arguments, format);
    insert_sentence(judgement->report, evidence, evidence->count, format, arguments);
    va_end(arguments);
}

void add_next_step(struct judgement *judgement, const char *format, ...)
{
    string_list *steps = &judgement->report->diagnosis.next_steps;
    va_list arguments;
    va_start(arguments, format);
    insert_sentence(judgement->report, steps, steps->count, format, arguments);
    va_end(arguments);
}

void add_first_step(struct judgement *judgement, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    insert_sentence(judgement->report, &judgement->report->diagnosis.next_steps, 0, format,
                    arguments);
    va_end(arguments);
}

const char *find_message(const struct judgement *judgement, enum message_origin origin,
                         const char *const *words)
{
    vector_for_each (message, &judgement->report->messages)
        if ((origin == MESSAGE_UNKNOWN || message->origin == origin) &&
            slice_contains_any(slice_of(message->text), words))
            return message->text;
    return NULL;
}

const char *last_words(const struct judgement *judgement)
{
    return find_message(judgement, MESSAGE_FATAL, WORDS(""));
}

const struct frame *find_frame(const struct judgement *judgement, const char *const *functions)
{
    vector_for_each (frame, &judgement->thread->frames)
        if (!frame->handler && slice_is_any(slice_of(frame->function), functions))
            return frame;
    return NULL;
}

bool is_memory_fault(const struct judgement *judgement)
{
    return signal_is(judgement, "SIGSEGV", "SIGBUS", "EXC_BAD_ACCESS", "EXCEPTION_ACCESS_VIOLATION",
                     "EXCEPTION_IN_PAGE_ERROR") ||
           signal_code_is(judgement, "KERN_INVALID_ADDRESS", "KERN_PROTECTION_FAILURE");
}

bool signal_was_sent(const struct judgement *judgement)
{
    /* These touch no memory. A log may give the sender's pid where an address would be. */
    return signal_code_is(judgement, "SI_USER", "SI_TKILL") ||
           (!judgement->report->signal.code && judgement->top && frame_is_system(judgement->top) &&
            string_is_any(judgement->top->function, "kill", "__GI_kill", "tgkill"));
}

struct number fault_address(const struct judgement *judgement)
{
    const struct report *report = judgement->report;
    if (!report->signal.code && signal_was_sent(judgement))
        return (struct number){0};
    if (report->fault.address.known)
        return report->fault.address;
    /* A general-protection fault has no address, and the system reports 0. */
    bool meaningless =
        signal_code_is(judgement, "SI_KERNEL", "SI_USER", "SI_TKILL", "EXC_I386_GPFLT");
    return meaningless && report->signal.address.value == 0 ? (struct number){0}
                                                            : report->signal.address;
}

const char *say(const struct judgement *judgement, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(&judgement->report->arena, format, arguments);
    va_end(arguments);
    return text;
}

const char *say_without_full_stop(const struct judgement *judgement, const char *message)
{
    struct slice text = slice_of(message);
    slice_drop_suffix(&text, ".");
    return say(judgement, "%.*s", SLICE_ARGUMENTS(text));
}

const char *say_on_linux(const struct judgement *judgement)
{
    return string_equals(judgement->report->process.os ?: "linux", "linux") ? "" : ", on Linux";
}

const char *say_path(const struct judgement *judgement, const char *path)
{
    return path_relative_to(path, judgement->report->process.directory);
}

const char *say_run_line(const struct judgement *judgement, const char *flags)
{
    enum { LONGEST_COMMAND = 200 };
    const struct process *process = &judgement->report->process;
    AUTO_BUFFER struct buffer command = {0};
    string_list test = report_test_command(&judgement->report->arena, judgement->report);
    if (test.count > 0)
        text_add_command(&command, &test);
    else if (process_is_worker(process))
        buffer_add(&command, "COMMAND");
    else
        text_add_command(&command, &process->command);
    if (command.size == 0 || command.size > LONGEST_COMMAND || strchr(command.data, '`')) {
        const char *program = process->executable ?: process->name;
        if (!program)
            program = report_usual_program(judgement->report);
        buffer_truncate(&command, 0);
        text_add_shell_word(&command, program ?: "PROGRAM");
        buffer_add(&command, " ARGUMENTS");
    }
    return say(judgement, "`inquest run %s%s-- %s`", flags ?: "", flags ? " " : "", command.data);
}
