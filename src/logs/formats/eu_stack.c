/* elfutils' eu-stack, on a process or a core, with or without its -a, -m and -s. */
#include "logs/parse/layout.h"

#define STACK_LINES                                                                                \
    {LINE_THREAD, "TID %d:%$", {SLOT_THREAD_ID}},                                                  \
        {LINE_FRAME, "#%d 0x%x - 1 - %s", {SLOT_POSITION, SLOT_ADDRESS, SLOT_MODULE}},             \
        {LINE_FRAME,                                                                               \
         "#%d 0x%x%_- 1%_%S - %s",                                                                 \
         {SLOT_POSITION, SLOT_ADDRESS, SLOT_SYMBOL, SLOT_MODULE}},                                 \
        {LINE_FRAME, "#%d 0x%x%_- 1%_%s", {SLOT_POSITION, SLOT_ADDRESS, SLOT_SYMBOL}},             \
        {LINE_FRAME, "#%d 0x%x%S - %s", {SLOT_POSITION, SLOT_ADDRESS, SLOT_SYMBOL, SLOT_MODULE}},  \
        {LINE_FRAME, "#%d 0x%x%_%s", {SLOT_POSITION, SLOT_ADDRESS, SLOT_SYMBOL}},                  \
        {LINE_PLACE, "%w:%d", {SLOT_FILE, SLOT_LINE}},                                             \
    {                                                                                              \
        LINE_PLACE, "[%w]@0x"                                                                      \
    }

static const struct layout eu_stack_layout = {
    .snapshot = true,
    .lines = LINES({LINE_OPENS, "PID %d - process%$", {SLOT_PID}}, STACK_LINES),
};
DEFINE_LAYOUT_FORMAT(eu_stack, .name = "eu-stack", .patience = 3, .from_outside = true,
                     .markers = WORDS(" - process"));

/* The kernel writes the thread that took the signal first. */
static const struct layout eu_stack_core_layout = {
    .lines = LINES({LINE_OPENS, "PID %d - core%$", {SLOT_PID}}, STACK_LINES),
};
DEFINE_LAYOUT_FORMAT(eu_stack_core, .name = "eu-stack", .patience = 3, .from_outside = true,
                     .markers = WORDS(" - core"));
