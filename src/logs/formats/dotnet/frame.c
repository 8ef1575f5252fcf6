#include "logs/formats/dotnet/frame.h"

#include "base/buffer.h"
#include "logs/parse/pattern.h"

/* Without the arguments of generics, which name whole assemblies, and with a dot for Mono's colon.
 */
static const char *method_name(struct report *report, struct slice text)
{
    AUTO_BUFFER struct buffer name = {0};
    size_t depth = 0;
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        depth += c == '[';
        if (depth == 0)
            buffer_add_char(&name, c == ':' ? '.' : c);
        depth -= c == ']' && depth > 0;
    }
    return report_text(report, buffer_slice(&name));
}

bool dotnet_frame_read(struct report *report, struct slice line, struct frame *frame)
{
    struct match match;
    if (!slice_skip(&line, "at ") || slice_contains_any(line, WORDS(".java:", ".js:", "(node:")))
        return false;
    if (pattern_match(line, "(wrapper %s) ", &match)) {
        frame->native_method = slice_is(match.text[0], "managed-to-native");
        line = match.rest;
    }
    if (!pattern_match_any(line, WORDS("%s(%s", "%s <0x%s"), &match))
        return false;
    const char *name = method_name(report, match.text[0]);
    if (!string_contains(name, ".") || (string_contains(name, " ") && !string_contains(name, "<")))
        return false;

    frame->function = name;
    frame->language = LANGUAGE_DOTNET;
    struct slice rest = match.text[1];
    if (pattern_find_any(rest, WORDS(" in %S:line %d", " in %S:%d%$"), &match) &&
        !slice_starts_with(match.text[0], "<")) {
        frame->file = report_text(report, match.text[0]);
        frame->line = (int64_t)match.number[1];
    }
    return true;
}
