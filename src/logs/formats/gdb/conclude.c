/* What gdb's stacks show beyond their frames. */
#include "logs/formats/gdb/session.h"

#include "logs/parse/pattern.h"
#include "logs/parse/platform.h"
#include "logs/parse/signals.h"
#include "logs/parse/stack.h"
#include "names/roles.h"

static const char *first_argument(const struct frame *frame, const char *const *names)
{
    const char *value = NULL;
    for (; *names && !value; names++)
        value = pairs_get(&frame->arguments, *names);
    return value;
}

static bool stacks_begin_alike(const struct thread *a, const struct thread *b)
{
    const struct frame *first = a->frames.items, *second = b->frames.items;
    return a->frames.count > 0 && b->frames.count > 0 &&
           first->address.value == second->address.value &&
           string_equals(first->function, second->function);
}

static bool is_same_thread(const struct thread *first, const struct thread *listed)
{
    if (first->id && listed->id)
        return first->id == listed->id;
    return first->handle ? string_equals(listed->handle, first->handle)
                         : stacks_begin_alike(first, listed);
}

/* Threads are listed from the highest number down, and that of a core's signal is the first. */
static struct thread *find_first_thread(const struct session *session)
{
    struct report *report = session->report;
    const struct thread *first = report->threads.items;
    struct thread *found = NULL;
    for (size_t i = 1; i < report->threads.count; i++) {
        struct thread *thread = &report->threads.items[i];
        if (is_same_thread(first, thread))
            found = thread;
    }
    return found;
}

static void identify_first_thread(const struct session *session)
{
    struct report *report = session->report;
    const struct thread *first = report->threads.items;
    struct thread *same = find_first_thread(session);
    if (same) {
        same->failing = first->failing;
        same->name = same->name ?: first->name;
        if (first->registers.count > 0)
            same->registers = first->registers;
        if (first->frames.count > same->frames.count)
            same->frames = first->frames;
    }
    if (same || (first->frames.count == 0 && report->threads.count > 1))
        vector_remove(&report->threads, 0, 1);
}

static const struct frame *outermost_trampoline(const struct thread *thread)
{
    const struct frame *trampoline = NULL;
    vector_for_each (frame, &thread->frames)
        if (frame->trampoline)
            trampoline = frame;
    return trampoline;
}

/* The handler's frames show their signal in an argument, or in a name such as Ruby's sigsegv. */
static const char *handled_signal(const struct report *report, const struct thread *thread,
                                  const struct frame *trampoline)
{
    for (const struct frame *frame = trampoline; frame-- > thread->frames.items;) {
        if (frame->trampoline || (frame_is_abort_path(frame) && frame + 1 < trampoline))
            break;
        struct slice value = slice_of(first_argument(
            frame, WORDS("sig", "signo", "signum", "signal", "signr", "signal_number", "sig_num")));
        int64_t number;
        if (slice_take_signed(&value, &number))
            return log_signal_name(report->process.os, number);
        if (string_contains_any(frame->function, "sigsegv", "segv_handler", "handle_segfault"))
            return "SIGSEGV";
    }
    return NULL;
}

static bool is_crash_signal(const char *name)
{
    return log_signal_is_crash(name) || string_equals(name, "SIGTRAP");
}

static bool calls_abort(const struct frame *from, const struct frame *end)
{
    for (; from < end; from++)
        if (string_is_any(from->function, "abort", "__libc_message", "malloc_printerr",
                          "__assert_fail", "ggml_abort"))
            return true;
    return false;
}

static bool shows_crash(const struct report *report, const struct thread *thread)
{
    const struct frame *trampoline = outermost_trampoline(thread);
    if (trampoline &&
        (trampoline->handler || is_crash_signal(handled_signal(report, thread, trampoline))))
        return true;
    vector_for_each (frame, &thread->frames)
        if (frame < trampoline &&
            string_contains_any(frame->function, "rash", "fatal", "Fatal", "segv"))
            return true;
    return thread->frames.count > 0 &&
           calls_abort(thread->frames.items, vector_last(&thread->frames) + 1);
}

/* The crash began below the handler, whatever signal the handler then ended it with. */
static void look_below_handler(struct report *report, struct thread *thread)
{
    if (thread->frames.count == 0)
        return;
    const struct frame *trampoline = outermost_trampoline(thread);
    const struct frame *end = vector_last(&thread->frames) + 1;
    const char *signal = report->signal.name;
    if (!trampoline) {
        if (!signal && calls_abort(thread->frames.items, end))
            report->signal.name = "SIGABRT";
        return;
    }
    const char *handled = handled_signal(report, thread, trampoline);
    if (handled && !is_crash_signal(handled))
        return; /* the handler of some other signal is what crashed */
    if (calls_abort(trampoline, end))
        report->signal.name = "SIGABRT";
    else if (handled || string_equals(signal, "SIGABRT"))
        report->signal.name = handled;
    log_mark_handler_through(thread, (size_t)(trampoline - thread->frames.items));
    platform_infer(report);
    thread->registers.count = 0; /* they are the handler's */
}

static void read_last_words(struct report *report, const struct thread *thread)
{
    vector_for_each (frame, &thread->frames) {
        struct match match;
        struct slice text = slice_of(frame_is_abort_path(frame)
                                         ? first_argument(frame, WORDS("str", "assertion", "msg"))
                                         : NULL);
        if (!pattern_match(text, "%s\"%S\"", &match) || slice_contains(match.text[1], "%") ||
            slice_is(match.text[1], "..."))
            continue;
        if (pairs_get(&frame->arguments, "assertion"))
            match.text[1] = slice_of(arena_format(&report->arena, "Assertion `%.*s' failed.",
                                                  SLICE_ARGUMENTS(match.text[1])));
        report_add_message(report, MESSAGE_FATAL, match.text[1]);
    }
}

/* "__pthread_mutex_lock (mutex=0x601040 <cache_lock>)", while the thread is blocked in it. */
static void read_wait(struct report *report, struct thread *thread)
{
    enum { DEEPEST_LOCK_FRAME = 5 };
    bool blocked = false;
    for (size_t i = 0; i < MIN(thread->frames.count, DEEPEST_LOCK_FRAME); i++) {
        const struct frame *frame = &thread->frames.items[i];
        struct match match;
        blocked |= string_contains(frame->function, "lll_lock_wait");
        struct slice mutex = slice_of(pairs_get(&frame->arguments, "mutex"));
        if (!blocked || !string_contains(frame->function, "pthread_mutex_lock") ||
            !pattern_match(mutex, "%w", &match))
            continue;
        thread->waits_for = (struct lock){.class = WAIT_MUTEX,
                                          .kind = "pthread mutex",
                                          .id = report_text(report, match.text[0]),
                                          .basis = BASIS_READ};
        if (pattern_match(match.rest, "<%S>", &match))
            thread->waits_for.name = report_text(report, match.text[0]);
    }
}

static bool is_blocked(const struct thread *thread)
{
    enum { DEEPEST_CALL = 3 };
    for (size_t i = 0; i < MIN(thread->frames.count, DEEPEST_CALL); i++) {
        const struct frame *frame = &thread->frames.items[i];
        if (frame_is_waiting(frame) ||
            string_contains_any(frame->function, "lll_lock_wait", "futex_wait", "pthread_join",
                                "clockjoin", "__read_nocancel", "__libc_read", "__libc_recv") ||
            string_is_any(frame->function, "read", "recv", "recvfrom", "syscall", "flock",
                          "connect"))
            return true;
    }
    return false;
}

static struct thread *find_failing_thread(const struct session *session)
{
    struct report *report = session->report;
    struct thread *failing = report_failing_thread(report);
    if (failing && failing->frames.count > 0)
        return failing;
    vector_for_each (thread, &report->threads)
        if (shows_crash(report, thread))
            return thread;
    /* People take one stack, of a thread that is not waiting, from a crash. */
    if (!session->alive && !session->stopped && report->threads.count == 1 &&
        !is_blocked(report->threads.items)) {
        report_add_note(report,
                        "The log does not say why the program stopped; a crash is assumed.");
        return report->threads.items;
    }
    return failing;
}

void session_conclude(struct session *session)
{
    struct report *report = session->report;
    identify_first_thread(session);
    vector_for_each (thread, &report->threads) {
        read_wait(report, thread);
        /* The main thread's id is the process's. */
        vector_for_each (frame, &thread->frames)
            if (!report->process.pid && string_is_any(frame->function, "main", "__libc_start_main",
                                                      "__libc_start_main_impl"))
                report->process.pid = thread->id;
    }

    struct thread *failing = find_failing_thread(session);
    report->kind = failing || report->signal.name ? KIND_CRASH : KIND_DUMP;
    if (!failing)
        return;
    vector_for_each (thread, &report->threads)
        thread->failing = thread == failing;
    look_below_handler(report, failing);
    read_last_words(report, failing);
}
