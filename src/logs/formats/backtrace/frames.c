#include "logs/formats/backtrace/frames.h"

#include "logs/parse/native_frame.h"
#include "logs/parse/pattern.h"

static const char *const numberings[] = {
    "#%d:", "#%d", "[%_%d]:", "[%_%d]", "(%d)", "%d:", "%d#", "%d.", "%d)", "%d", NULL,
};

static struct number take_position(struct slice *line)
{
    struct match match;
    if (!pattern_match_any(*line, numberings, &match) || !slice_skip_spaces(&match.rest))
        return (struct number){0};
    *line = match.rest;
    return KNOWN(match.number[0]);
}

/* "@ 0x7f31c2a01184 Atom::mass()" in glog and folly. Abseil adds the frame's size. */
static bool read_glog(struct report *report, struct slice line, struct frame *frame)
{
    struct match match, sized;
    if (!pattern_match(line, "@ %x %s", &match) || match.text[0].size < sizeof "0x0" - 1)
        return false;
    struct slice symbol = match.text[1];
    if (pattern_match_any(symbol, WORDS("%d ", "(unknown) "), &sized))
        symbol = sized.rest;
    frame->address = KNOWN(match.number[0]);
    native_frame_set_symbol(report, frame, symbol);
    return true;
}

/* "0x000000000003913d getenv() getenv.c:84" in UCX, where the number is an offset. */
static bool read_ucx(struct report *report, struct slice line, struct frame *frame)
{
    struct match match;
    if (!pattern_match(line, "0x%x %S() %s", &match) ||
        !pattern_match(match.text[2], "%S:%d%$", NULL))
        return false;
    frame->module_offset = KNOWN(match.number[0]);
    native_frame_set_symbol(report, frame, match.text[1]);
    if (!slice_starts_with(match.text[2], "???"))
        native_frame_set_place(report, frame, match.text[2]);
    return true;
}

/* "frame #1: c10::Error::Error() + 0x57 (0x7f31c2a01184 in /lib/libc10.so)" in PyTorch. */
static bool read_torch(struct report *report, struct slice line, struct trace_frame *read)
{
    struct match match;
    if (!pattern_match(line, "frame #%d: %S (0x%x in %S)", &match))
        return false;
    struct slice symbol = match.text[1];
    slice_skip(&symbol, "<unknown function>");
    native_frame_set_symbol(report, &read->frame, symbol);
    read->position = KNOWN(match.number[0]);
    read->frame.address = KNOWN(match.number[2]);
    read->frame.module = report_text(report, match.text[3]);
    return true;
}

/*
 * An address, perhaps "in", a name, and perhaps "(lib+0x12)", "[lib]" or a file and line: LLVM
 * and Chromium.
 */
static bool read_addressed(struct report *report, struct slice line, struct frame *frame)
{
    struct match match;
    if (!pattern_match_any(line, WORDS("0x%x in %s", "0x%x %s"), &match))
        return false;
    frame->address = KNOWN(match.number[0]);
    struct slice symbol = slice_before(match.text[1], " (BuildId:");
    size_t space = slice_find_last(symbol, " ");
    struct slice last = slice_from(symbol, space + 1); /* all of it if there is no space */
    if (pattern_match_any(last, WORDS("(%S+0x%x)%$", "[%S]%$"), &match)) {
        frame->module = report_text(report, match.text[0]);
        frame->module_offset = last.data[0] == '(' ? KNOWN(match.number[1]) : (struct number){0};
        symbol.size -= last.size;
    } else if (native_frame_set_place(report, frame, last)) {
        symbol.size -= last.size;
    }
    native_frame_set_symbol(report, frame, symbol);
    return true;
}

/*
 * Anything may follow a frame, but where the frame is only an address, or only a name and one, the
 * line is more likely something else.
 */
static bool read_symbols(struct report *report, struct slice line, struct frame *frame)
{
    return (slice_ends_with(line, "]") || native_frame_locate(line)) &&
           slice_contains(line, "[0x") && native_frame_read(report, line, frame) &&
           frame->address.known;
}

bool trace_frame_read(struct report *report, struct slice line, bool announced,
                      struct trace_frame *read)
{
    *read = (struct trace_frame){0};
    if (read_glog(report, line, &read->frame) || (announced && read_torch(report, line, read)))
        return true;
    struct slice rest = line;
    read->position = take_position(&rest);
    if (read_symbols(report, rest, &read->frame) ||
        native_frame_read_darwin(report, line, &read->frame))
        return true;
    return announced && read->position.known &&
           (read_ucx(report, rest, &read->frame) || read_addressed(report, rest, &read->frame));
}

/*
 * The frame's number is part of it. A number that could as well be a rank or a test's counts only
 * if a stack could begin with it.
 */
static const char *include_position(struct slice line, const char *start)
{
    struct slice lead = slice_trim_end(slice_between(line.data, start));
    const char *from = lead.data + lead.size;
    while (from > lead.data && (from[-1] != ' ' || (from - 1 > lead.data && from[-2] == '[')))
        from--;
    struct slice rest = slice_between(from, start);
    struct number position = take_position(&rest);
    return position.known && rest.size == 0 && (position.value <= 1 || !char_is_digit(*from))
               ? from
               : start;
}

static const char *locate_darwin(struct slice line)
{
    struct match match;
    if (!pattern_find_any(line, WORDS("0 %w 0x%x %s + %d", "1 %w 0x%x %s + %d"), &match) ||
        (match.start > line.data && char_is_word(match.start[-1])) || match.text[1].size < 16)
        return NULL;
    return match.start;
}

const char *trace_frame_locate(struct slice line)
{
    const char *start = native_frame_locate(line);
    if (start)
        return include_position(line, start);
    struct match match;
    if (pattern_find(line, "@ 0x%x %w", &match) &&
        (match.start == line.data || !char_is_word(match.start[-1])) &&
        slice_contains_any(match.text[1], WORDS("(unknown)", "::")))
        return match.start;
    return locate_darwin(line);
}
