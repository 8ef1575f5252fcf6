/*
 * The lines in which backtrace_symbols() and its imitators print a native frame:
 *
 *     lib(symbol+0x1c) [0x4030dc]        lib(+0x1c)[0x4030dc]       lib(0x4030dc) [0x4030dc]
 *     lib() [0x4030dc]                   lib[0x4030dc]              [0x4030dc]
 *     lib(symbol+0x1c) [0x4030dc] file:7            lib(symbol) file:7  (Ruby, `inlined`)
 *     3 lib 0x00000001093e4fa0 symbol + 304         (macOS, also with "(file:7)")
 */
#pragma once

#include "report/report.h"

/* Each fills a zeroed frame, with text in the report's arena, if the line is such a frame. */
bool native_frame_read(struct report *report, struct slice line, struct frame *frame);
bool native_frame_read_darwin(struct report *report, struct slice line, struct frame *frame);

/*
 * Names a frame by a symbol, mangled or not, which may end in "+0x1c" or " + 28". Placeholders such
 * as "??" and "(unknown)" leave it unnamed.
 */
void native_frame_set_symbol(struct report *report, struct frame *frame, struct slice symbol);

/* Takes the file and line from "file:7" or "file:7:2"; false if the text is neither. */
bool native_frame_set_place(struct report *report, struct frame *frame, struct slice place);

/* Where the path or name that ends at `end` begins in a line, even if a prefix is glued to it. */
const char *native_frame_path_start(struct slice line, const char *end);

/* Where a frame of the first kind begins in a line that may have a prefix, or NULL. */
const char *native_frame_locate(struct slice line);
