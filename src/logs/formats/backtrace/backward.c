/*
 * The handler of backward-cpp, which ROS 2 and Gazebo install. It lists the outermost frame first,
 * and ends with psiginfo()'s line. Without that, the stack is one that the program asked for.
 */
#include "logs/parse/layout.h"
#include "logs/parse/stack.h"

static void finish(UNUSED struct report *report, struct thread *thread)
{
    log_reverse_frames(thread);
}

static const struct layout backward_layout = {
    .single_line = true,
    .finish = finish,
    .lines = LINES(
        {LINE_OPENS, "Stack trace (most recent call last) in thread %d:", {SLOT_THREAD_ID}},
        {LINE_OPENS, "Stack trace (most recent call last):"},
        {LINE_FRAME,
         "#%d Object \"%s\", at 0x%x, in%_%s",
         {SLOT_IGNORED, SLOT_MODULE, SLOT_ADDRESS, SLOT_SYMBOL}},
        {LINE_FRAME, "...| Source \"%s\", line %d, in %s", {SLOT_FILE, SLOT_LINE, SLOT_SYMBOL}},
        {LINE_FRAME,
         "...Source \"%s\", line %d, in %S [0x%x]",
         {SLOT_FILE, SLOT_LINE, SLOT_SYMBOL, SLOT_ADDRESS}},
        {LINE_FACT, "%d:"}, {LINE_FACT, ">%_%d:"},
        {LINE_END, "%s (Signal sent by tkill()", {SLOT_SIGNAL}, .code = "SI_TKILL"},
        {LINE_END, "%s (Signal sent by kill()", {SLOT_SIGNAL}, .code = "SI_USER"},
        {LINE_END, "%s (Signal sent by the kernel", {SLOT_SIGNAL}, .code = "SI_KERNEL"},
        {LINE_END, "%s (%s [0x%x])%$", {SLOT_SIGNAL, SLOT_SIGNAL_CODE, SLOT_FAULT_ADDRESS}},
        {LINE_END, "%s (%s [(%w)])%$", {SLOT_SIGNAL, SLOT_SIGNAL_CODE, SLOT_FAULT_ADDRESS}}),
};

static const char *opens(struct slice line)
{
    return layout_opens(&backward_layout, line);
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    return layout_parse(&backward_layout, reader, opening, report) && report->signal.name;
}

const struct log_format backward_format = {
    .name = "backtrace",
    .markers = WORDS("k trace (most recent call last)"),
    .opens = opens,
    .parse = parse,
    .patience = 4,
};
