/* A process that chose to die: of an uncaught exception, a failed assertion, or its own will. */
#include "diagnose/rules.h"
#include "names/labels.h"
#include "names/roles.h"

/* A real fault outranks whatever was printed before it. */
static bool died_of_fault(const struct inquiry *inquiry)
{
    return (is_memory_fault(inquiry) || signal_is(inquiry, "SIGFPE")) &&
           !signal_code_is(inquiry, "SI_TKILL", "SI_USER");
}

bool exception_verdict(struct inquiry *inquiry)
{
    const struct exception *exception = &inquiry->report->exception;
    bool terminated = find_message(inquiry, MESSAGE_FATAL,
                                   WORDS("terminate called after", "terminating with uncaught",
                                         "terminating due to uncaught")) ||
                      find_frame(inquiry, WORDS("__cxa_throw", "__cxa_rethrow")) ||
                      signal_is(inquiry, "EXCEPTION_UNCAUGHT_CXX_EXCEPTION", "0xe06d7363");
    bool no_other_signal = !inquiry->report->signal.name || signal_is(inquiry, "SIGABRT");
    bool uncaught = terminated || (exception->type && no_other_signal);
    if (died_of_fault(inquiry) || !uncaught)
        return false;

    /* A runtime that ends the process for a managed exception only does as it must. */
    const struct frame *thrower = thread_application_frame(inquiry->thread);
    if (!terminated && thrower && frame_is_managed(thrower))
        inquiry->blamed = thrower;

    if (string_equals(exception->type, "std::bad_alloc"))
        add_evidence(
            inquiry,
            "std::bad_alloc means that memory ran out, or that the size asked for was absurd.");
    add_next_step(inquiry, "Catch it, or mend what it complains of. No exception may leave a "
                           "thread, a destructor, or a function that another language called.");
    if (!exception->type)
        return conclude(inquiry, CAUSE_UNCAUGHT_EXCEPTION, CONFIDENCE_LIKELY,
                        "%s threw a C++ exception that nothing caught.", inquiry->actor);
    inquiry->headline = say(inquiry, "Uncaught %s", exception->type);
    const char *message =
        string_equals(exception->message, exception->type) ? NULL : exception->message;
    return conclude(inquiry, CAUSE_UNCAUGHT_EXCEPTION, CONFIDENCE_CERTAIN, "Nothing caught %s%s%s.",
                    exception->type, message ? ": " : "", say_without_full_stop(inquiry, message));
}

bool assertion_verdict(struct inquiry *inquiry)
{
    const char *const *words = WORDS("Assertion", "assertion", "ASSERT", "Check failed", "assert(",
                                     "guarantee(", "Internal Error", "ShouldNotReachHere");
    const char *message = find_message(inquiry, MESSAGE_FATAL, words);
    if (!message && signal_is(inquiry, "SIGABRT"))
        message = find_message(inquiry, MESSAGE_NEARBY, words);
    bool on_stack = find_frame(inquiry, WORDS("__assert_fail", "__assert_fail_base", "__assert_rtn",
                                              "std::__glibcxx_assert_fail", "g_assertion_message",
                                              "qt_assert", "qt_assert_x"));
    if (died_of_fault(inquiry) || (!message && !on_stack))
        return false;

    if (!message)
        return conclude(inquiry, CAUSE_ASSERTION, CONFIDENCE_CERTAIN, "An assertion failed in %s.",
                        inquiry->actor);
    return conclude(inquiry, CAUSE_ASSERTION, CONFIDENCE_CERTAIN, "A check in the code failed: %s.",
                    say_without_full_stop(inquiry, message));
}

/* Last words whose meaning is not plain from the words themselves. */
static void explain_last_words(struct inquiry *inquiry)
{
    static const struct {
        const char *words, *headline, *meaning;
        const char *function; /* that shows the same, where the words went to a terminal */
    } glossary[] = {
        {"buffer overflow detected", "Buffer overflow",
         "glibc stopped a copy or a print that was about to overrun its buffer."},
        {"pure virtual method called", "Pure virtual call",
         "An object was used while it was being constructed, or after its destruction began.",
         "__cxa_pure_virtual"},
        {"terminate called without an active", "std::terminate",
         "The usual reason is a std::thread that was destroyed without being joined.",
         "std::thread::~thread"},
        {"longjmp causes uninitialized", "Bad longjmp",
         "The function that called setjmp had returned."},
        {"bit out of range 0 - FD_SETSIZE", "Descriptor too large for select",
         "select() cannot take a descriptor above 1023; poll() can."},
    };
    array_for_each (entry, glossary) {
        if (find_message(inquiry, MESSAGE_UNKNOWN, WORDS(entry->words)) ||
            (entry->function && find_frame(inquiry, WORDS(entry->function)))) {
            inquiry->headline = entry->headline;
            add_evidence(inquiry, "%s", entry->meaning);
        }
    }
}

static bool was_interrupted_in_a_wait(const struct inquiry *inquiry)
{
    const struct thread *thread = inquiry->thread;
    return report_is_first_hand(inquiry->report) && inquiry->top == thread->frames.items &&
           thread->system_call.name && thread->system_call.wait.class != WAIT_NONE;
}

/* A runtime that aborts in a method such as Environment.FailFast only does as it was asked. */
static void blame_managed_caller(struct inquiry *inquiry)
{
    const struct frame *caller = thread_application_frame(inquiry->thread);
    if (!caller || !inquiry->blamed || inquiry->blamed >= caller || !frame_is_managed(caller - 1) ||
        caller[-1].part != PART_ABORT)
        return;
    inquiry->blamed = caller;
    inquiry->actor = label_function(&inquiry->report->arena, caller);
}

bool abort_verdict(struct inquiry *inquiry)
{
    const char *message = last_words(inquiry);
    bool aborted = signal_is(inquiry, "SIGABRT");
    bool seems_aborted =
        !inquiry->report->signal.name && (message || find_frame(inquiry, WORDS("abort")));
    if (!aborted && !seems_aborted)
        return false;

    if (!message && was_interrupted_in_a_wait(inquiry)) {
        add_next_step(inquiry,
                      "Look for a watchdog among the other threads (`--full` shows them).");
        return conclude(inquiry, CAUSE_ABORT, CONFIDENCE_LIKELY,
                        "Another thread sent SIGABRT while %s was waiting in %s.", inquiry->actor,
                        inquiry->thread->system_call.name);
    }
    blame_managed_caller(inquiry);
    explain_last_words(inquiry);
    if (message)
        return conclude(inquiry, CAUSE_ABORT, CONFIDENCE_CERTAIN, "%s gave up: %s.", inquiry->actor,
                        say_without_full_stop(inquiry, message));
    if (inquiry->headline)
        return conclude(inquiry, CAUSE_ABORT, CONFIDENCE_CERTAIN,
                        "The runtime library aborted in %s.", inquiry->actor);
    if (inquiry->report->messages.count == 0)
        add_next_step(
            inquiry,
            "Read what the process printed just before: code that aborts usually says why.");
    return conclude(inquiry, CAUSE_ABORT, CONFIDENCE_CERTAIN, "%s called abort().", inquiry->actor);
}
