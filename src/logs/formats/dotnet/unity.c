/* The handler of Unity's player on Linux, which lists native and managed frames alike. */
#include "logs/parse/layout.h"
#include "logs/parse/stack.h"

/* The first frame is the trampoline, under the name of whatever symbol stands before it. */
static void finish(UNUSED struct report *report, struct thread *thread)
{
    if (thread->frames.count > 0 &&
        string_contains_any(thread->frames.items[0].function, "sigaction", "funlockfile", "killpg"))
        log_mark_handler_through(thread, 0);
    else
        log_mark_handler(thread);
}

static const struct layout unity_layout = {
    .product = "Unity",
    .finish = finish,
    .lines = LINES(
        {LINE_OPENS, "Caught fatal signal - signo:%d code:%d ", {SLOT_SIGNAL, SLOT_SIGNAL_CODE}},
        {LINE_FACT, "... addr:0x%x", {SLOT_FAULT_ADDRESS}},
        {LINE_FACT, "... addr:(%w)", {SLOT_FAULT_ADDRESS}},
        {LINE_FRAME, "#%d 0x%x in (Unknown)", {SLOT_POSITION, SLOT_ADDRESS}},
        {LINE_FRAME,
         "#%d 0x%x in (wrapper %w) %s",
         {SLOT_POSITION, SLOT_ADDRESS, SLOT_IGNORED, SLOT_SYMBOL}},
        {LINE_FRAME, "#%d 0x%x in %s", {SLOT_POSITION, SLOT_ADDRESS, SLOT_SYMBOL}}),
};
DEFINE_LAYOUT_FORMAT(unity, .name = "backtrace", .patience = 4,
                     .markers = WORDS("signal - signo:"));
