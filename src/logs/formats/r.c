/* R's handler of fatal signals, which lists the calls of R and no native frames. */
#include "logs/parse/layout.h"

static void finish(struct report *report, UNUSED struct thread *failing)
{
    /* With an unknown cause, the signal was sent, and the address is the sender's pid. */
    if (!report->signal.code && report->signal.address.value != 0)
        report->signal.address = (struct number){0};
}

/* A null pointer's cause is 'memory not mapped'. One that is no address at all has none. */
static const struct layout r_layout = {
    .product = "r",
    .language = LANGUAGE_R,
    .lines =
        LINES({LINE_OPENS, "*** caught segfault ***", .signal = "SIGSEGV"},
              {LINE_OPENS, "*** caught bus error ***", .signal = "SIGBUS"},
              {LINE_OPENS, "*** caught illegal operation ***", .signal = "SIGILL"},
              {LINE_FACT, "...address (nil), cause 'unknown'", .code = "SI_KERNEL"},
              {LINE_FACT, "...address (%w), cause '%s'", {SLOT_FAULT_ADDRESS, SLOT_SIGNAL_CODE}},
              {LINE_FACT, "...address 0x%x, cause '%s'", {SLOT_FAULT_ADDRESS, SLOT_SIGNAL_CODE}},
              {LINE_STACK, "Traceback:%$"}, {LINE_END, "Possible actions:"},
              {LINE_END, "An irrecoverable exception occurred"}, {LINE_END, "aborting ..."},
              {LINE_FRAME, "%d: %s", {SLOT_POSITION, SLOT_CALL}}),
    .finish = finish,
};
DEFINE_LAYOUT_FORMAT(r, .name = "r", .patience = 6, .markers = WORDS("*** caught "));
