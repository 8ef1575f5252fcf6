/*
 * A failed CHECK of glog, Abseil, TensorFlow or Chromium, or any other fatal line of Chromium's.
 * The process aborts, and the line may be all that it leaves. Chromium adds its stack; the others'
 * is a backtrace, which is joined to this.
 */
#include "logs/parse/layout.h"

static const struct layout failed_check_layout = {
    .single_line = true,
    .lines = LINES({LINE_OPENS, "F%d %d:%d:%d.%d %d %w] Check failed: "},
                   {LINE_OPENS, "F %w] Check failed: "}, {LINE_OPENS, "FATAL:%w] Check failed: "},
                   {LINE_OPENS, "FATAL:%w(%d)] %s", {SLOT_IGNORED, SLOT_IGNORED, SLOT_LAST_WORDS}},
                   {LINE_OPENS, "FATAL:%w:%d] %s", {SLOT_IGNORED, SLOT_IGNORED, SLOT_LAST_WORDS}},
                   {LINE_FACT, "...Check failed: %s", .quoted = MESSAGE_FATAL},
                   {LINE_FRAME, "#%d 0x%x %s", {SLOT_POSITION, SLOT_ADDRESS, SLOT_SYMBOL}}),
};
DEFINE_LAYOUT_FORMAT(failed_check, .name = "backtrace", .patience = 2, .precedes_abort = true,
                     .markers = WORDS("] Check failed: ", ":FATAL:", "[FATAL:"));
