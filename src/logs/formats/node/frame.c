#include "logs/formats/node/frame.h"

#include "logs/parse/native_frame.h"
#include "logs/parse/pattern.h"

/* Windows gives the nearest exported name. Further from it than this, that is another function's.
 */
enum { LARGEST_FUNCTION = 4 * KIB };

void node_read_native(struct report *report, struct slice text, struct frame *frame)
{
    struct match match;
    if (pattern_match(text, "%S[%S]%$", &match) &&
        (match.text[0].size == 0 || slice_ends_with(match.text[0], " "))) {
        frame->module = report_text(report, match.text[1]);
        text = match.text[0];
    }
    native_frame_set_symbol(report, frame, text);
    if (frame->symbol_offset.value > LARGEST_FUNCTION)
        *frame = (struct frame){.address = frame->address, .module = frame->module};
}

bool node_read_script(struct report *report, struct slice text, struct frame *frame)
{
    struct match match;
    struct slice name = SLICE("<anonymous>");
    slice_skip(&text, "async ");
    bool named = pattern_match(text, "%s (%S)%$", &match);
    if (named) {
        name = match.text[0];
        text = match.text[1];
    }
    *frame = (struct frame){.function = report_text(report, name), .language = LANGUAGE_JAVASCRIPT};
    if (!pattern_match(text, "%S:%d:%d%$", &match))
        return frame->native_method = named;
    slice_skip(&match.text[0], "file://");
    frame->file = report_text(report, match.text[0]);
    frame->line = (int64_t)match.number[1];
    return true;
}
