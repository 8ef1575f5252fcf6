/* A process that chose to die: of an uncaught exception, a failed assertion, or its own will. */
#include "diagnose/rules.h"
#include "names/labels.h"
#include "names/roles.h"

/* A real fault outranks whatever was printed before it. */
static bool died_of_fault(const struct judgement *judgement)
{
    return (is_memory_fault(judgement) || signal_is(judgement, "SIGFPE")) &&
           !signal_code_is(judgement, "SI_TKILL", "SI_USER");
}

bool exception_verdict(struct judgement *judgement)
{
    const struct exception *exception = &judgement->report->exception;
    bool terminated = find_message(judgement, MESSAGE_FATAL,
                                   WORDS("terminate called after", "terminating with uncaught",
                                         "terminating due to uncaught")) ||
                      find_frame(judgement, WORDS("__cxa_throw", "__cxa_rethrow")) ||
                      signal_is(judgement, "EXCEPTION_UNCAUGHT_CXX_EXCEPTION", "0xe06d7363");
    bool no_other_signal = !judgement->report->signal.name || signal_is(judgement, "SIGABRT");
    bool uncaught = terminated || (exception->type && no_other_signal);
    if (died_of_fault(judgement) || !uncaught)
        return false;

    /* A runtime that ends the process for a managed exception only does as it must. */
    const struct frame *thrower = thread_application_frame(judgement->thread);
    if (!terminated && thrower && frame_is_managed(thrower))
        judgement->blamed = thrower;

    if (string_equals(exception->type, "std::bad_alloc"))
        add_evidence(
            judgement,
            "std::bad_alloc means that memory ran out, or that the size asked for was absurd.");
    add_next_step(judgement, "Catch it, or mend what it complains of. No exception may leave a "
                             "thread, a destructor, or a function that another language called.");
    if (!exception->type)
        return conclude(judgement, CAUSE_UNCAUGHT_EXCEPTION, CONFIDENCE_LIKELY,
                        "%s threw a C++ exception that nothing caught.", judgement->actor);
    judgement->headline = say(judgement, "Uncaught %s", exception->type);
    const char *message =
        string_equals(exception->message, exception->type) ? NULL : exception->message;
    return conclude(judgement, CAUSE_UNCAUGHT_EXCEPTION, CONFIDENCE_CERTAIN,
                    "Nothing caught %s%s%s.", exception->type, message ? ": " : "",
                    say_without_full_stop(judgement, message));
}

bool assertion_verdict(struct judgement *judgement)
{
    const char *const *words = WORDS(
        "Assertion", "assertion", "assert failure", "ASSERT", "Check failed", "check failed",
        "CHECK failed", "assert(", "Assert(", "guarantee(", "Internal Error", "ShouldNotReachHere");
    const char *message = find_message(judgement, MESSAGE_FATAL, words);
    if (!message && signal_is(judgement, "SIGABRT"))
        message = find_message(judgement, MESSAGE_NEARBY, words);
    bool on_stack = find_frame(judgement, WORDS("__assert_fail", "__assert_fail_base",
                                                "__assert_rtn", "std::__glibcxx_assert_fail",
                                                "g_assertion_message", "qt_assert", "qt_assert_x"));
    if (died_of_fault(judgement) || (!message && !on_stack))
        return false;

    if (!message)
        return conclude(judgement, CAUSE_ASSERTION, CONFIDENCE_CERTAIN,
                        "An assertion failed in %s.", judgement->actor);
    return conclude(judgement, CAUSE_ASSERTION, CONFIDENCE_CERTAIN,
                    "A check in the code failed: %s.", say_without_full_stop(judgement, message));
}

/* Last words whose meaning is not plain from the words themselves. */
static void explain_last_words(struct judgement *judgement)
{
    static const struct {
        const char *words, *headline, *meaning, *step;
        const char *functions[3]; /* that show the same, where the words went to a terminal */
    } glossary[] = {
        {"buffer overflow detected", "Buffer overflow",
         "glibc stopped a copy or a print that was about to overrun its buffer.",
         "Compare the length of what is copied there with the size of the buffer."},
        {"pure virtual method called",
         "Pure virtual call",
         "An object was used while it was being constructed, or after its destruction began.",
         "Look for a virtual call under a constructor or a destructor, or on a deleted object.",
         {"__cxa_pure_virtual"}},
        {"terminate called without an active",
         "std::terminate",
         "The usual reason is a std::thread that was destroyed without being joined.",
         "Join or detach each std::thread on every way out of its scope, or use std::jthread.",
         {"std::thread::~thread", "std::terminate"}},
        {"longjmp causes uninitialized", "Bad longjmp",
         "The function that called setjmp had returned."},
        {"bit out of range 0 - FD_SETSIZE", "Descriptor too large for select",
         "select() cannot take a descriptor above 1023; poll() can."},
    };
    array_for_each (entry, glossary) {
        if (!find_message(judgement, MESSAGE_UNKNOWN, WORDS(entry->words)) &&
            !find_frame(judgement, entry->functions))
            continue;
        judgement->headline = entry->headline;
        add_evidence(judgement, "%s", entry->meaning);
        if (entry->step)
            add_next_step(judgement, "%s", entry->step);
        return;
    }
}

static bool was_interrupted_in_a_wait(const struct judgement *judgement)
{
    const struct thread *thread = judgement->thread;
    return report_is_first_hand(judgement->report) && judgement->top == thread->frames.items &&
           thread->system_call.name && thread->system_call.wait.class != WAIT_NONE;
}

/* Node's process.abort has no frame of JavaScript: it is a callback of V8's API that aborts. */
static bool asked_to_abort(const struct judgement *judgement, const struct frame *caller)
{
    if (frame_is_managed(caller - 1) && caller[-1].part == PART_ABORT)
        return true;
    const struct frame *blamed = judgement->blamed;
    return blamed > judgement->thread->frames.items && blamed[-1].part == PART_ABORT &&
           string_contains(blamed[-1].symbol, "FunctionCallbackInfo");
}

/* A runtime that aborts in a method such as Environment.FailFast only does as it was asked. */
static void blame_managed_caller(struct judgement *judgement)
{
    const struct frame *caller = thread_application_frame(judgement->thread);
    if (!caller || !judgement->blamed || judgement->blamed >= caller ||
        !asked_to_abort(judgement, caller))
        return;
    judgement->blamed = caller;
    judgement->actor = label_function(&judgement->report->arena, caller);
}

bool abort_verdict(struct judgement *judgement)
{
    const char *message = last_words(judgement);
    bool aborted = signal_is(judgement, "SIGABRT");
    bool seems_aborted =
        !judgement->report->signal.name && (message || find_frame(judgement, WORDS("abort")));
    if (!aborted && !seems_aborted)
        return false;

    if (!message && was_interrupted_in_a_wait(judgement)) {
        add_next_step(judgement,
                      "Look for a watchdog among the other threads (`--full` shows them).");
        return conclude(judgement, CAUSE_ABORT, CONFIDENCE_LIKELY,
                        "Another thread sent SIGABRT while %s was waiting in %s.", judgement->actor,
                        judgement->thread->system_call.name);
    }
    blame_managed_caller(judgement);
    explain_last_words(judgement);
    if (message)
        return conclude(judgement, CAUSE_ABORT, CONFIDENCE_CERTAIN, "%s gave up: %s.",
                        judgement->actor, say_without_full_stop(judgement, message));
    if (judgement->headline)
        return conclude(judgement, CAUSE_ABORT, CONFIDENCE_CERTAIN,
                        "The runtime library aborted in %s.", judgement->actor);
    if (judgement->report->messages.count == 0)
        add_next_step(
            judgement,
            "Read what the process printed just before: code that aborts usually says why.");
    return conclude(judgement, CAUSE_ABORT, CONFIDENCE_CERTAIN, "%s called abort().",
                    judgement->actor);
}
