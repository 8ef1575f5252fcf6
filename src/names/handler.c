/* Finds the crash handler's frames in a stack from a log. */
#include "names/roles.h"

#include "base/debug.h"
#include "names/dialect.h"

static bool is_trampoline(const struct frame *frame)
{
    return frame->trampoline || frame_part(frame) == PART_TRAMPOLINE;
}

/* glibc's trampoline has no dynamic symbol, so logs call it by the symbol before it, or nothing. */
static bool could_be_trampoline(const struct frame *frame)
{
    return module_role(frame->module) == ROLE_SYSTEM &&
           (!frame->function ||
            name_matches_any(frame->function, WORDS("*killpg", "*sigaction", "*funlockfile")));
}

static bool is_named_like_handler(const struct frame *frame)
{
    struct slice name = frame_is_managed(frame) ? SLICE("") : slice_of(frame->function);
    if (slice_is_any(name, WORDS("sigsegv", "sigbus", "sigill", "sigabrt")))
        return true;
    if (!slice_contains_ignoring_case(name, "handle"))
        return false;
    return slice_contains_ignoring_case(name, "signal") ||
           slice_contains_ignoring_case(name, "segv") ||
           slice_contains_ignoring_case(name, "crash") ||
           name_matches_any(frame->function,
                            WORDS("*[sS]eg[fF]ault*", "fault_*", "*_fault*", "*Fault*", "sig_*",
                                  "*_sig_*", "*[sS]ig[hH]and*"));
}

/*
 * A program's own handler is known only by its name, so the stack must bear that out: the kernel
 * calls a handler, and no named function does.
 */
static bool is_handler(const struct frame *frame, const struct frame *caller)
{
    if (frame->handler || frame_part(frame) == PART_HANDLER)
        return true;
    if (!is_named_like_handler(frame))
        return false;
    bool from_kernel =
        caller && (could_be_trampoline(caller) || (!caller->function && !caller->module));
    debug("frame", "%s is %s", frame->function,
          from_kernel ? "taken for a crash handler: its name says so, and no function calls it"
                      : "named like a crash handler, but no unnamed trampoline follows it");
    return from_kernel;
}

void thread_mark_handler(struct thread *thread)
{
    struct frame *frames = thread->frames.items;
    size_t count = thread->frames.count;
    size_t end = 0;
    for (size_t i = 0; i < count; i++) {
        bool after_handler = end > 0 && end == i && !frames[i - 1].trampoline;
        if (is_trampoline(&frames[i]) || (after_handler && could_be_trampoline(&frames[i])))
            frames[i].trampoline = true;
        if (frames[i].trampoline || is_handler(&frames[i], i + 1 < count ? &frames[i + 1] : NULL))
            end = i + 1;
    }
    for (size_t i = 0; i < end; i++)
        frames[i].handler = true;
    if (end > 0 && end < count && frames[end - 1].trampoline)
        frames[end].interrupted = true;
}
