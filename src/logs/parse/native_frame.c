#include "logs/parse/native_frame.h"

#include "logs/parse/pattern.h"
#include "names/names.h"

/* Takes "+0x1c" or " + 28" off the end. */
static struct number take_offset(struct slice *symbol)
{
    size_t plus = slice_find_last(*symbol, "+");
    struct match match;
    if (!pattern_match_any(slice_from(*symbol, plus), WORDS("+%_0x%x%$", "+%_%d%$"), &match))
        return (struct number){0};
    *symbol = slice_trim_end(slice_head(*symbol, plus));
    return KNOWN(match.number[0]);
}

/* Symbolizers put the module where they have no name: "libc.so.6", "[vdso]". */
static bool names_module(struct slice symbol)
{
    return slice_is(symbol, "[vdso]") ||
           pattern_match_any(slice_from(symbol, slice_find(symbol, ".so")),
                             WORDS(".so%$", ".so.%d%$"), NULL);
}

void native_frame_set_symbol(struct report *report, struct frame *frame, struct slice symbol)
{
    symbol = slice_trim(symbol);
    struct number offset = take_offset(&symbol);
    /* In place of a name, the X server gives the module's base. */
    if (symbol.size == 0 || pattern_match(symbol, "0x%x%$", NULL))
        frame->module_offset = offset.known ? offset : frame->module_offset;
    else if (!frame->module && names_module(symbol))
        frame->module = report_text(report, symbol);
    else
        frame_set_symbol(&report->arena, frame, symbol);
    if (frame->function)
        frame->symbol_offset = offset;
}

bool native_frame_set_place(struct report *report, struct frame *frame, struct slice place)
{
    struct match match;
    if (!pattern_match_any(place, WORDS("%s:%d:%d%$", "%s:%d%$"), &match) || !match.text[0].size)
        return false;
    if (slice_is(match.text[0], "??"))
        return true;
    frame->file = report_text(report, match.text[0]);
    frame->line = (int64_t)match.number[1];
    frame->language = frame->language ?: language_of_file(frame->file);
    return true;
}

/* Splits "lib(symbol)". A path may hold parentheses, and a demangled symbol does. */
static void split_module(struct slice text, struct slice *module, struct slice *symbol)
{
    *module = text;
    *symbol = SLICE("");
    size_t depth = 0;
    for (size_t i = slice_ends_with(text, ")") ? text.size : 0; i-- > 0;) {
        depth += text.data[i] == ')';
        if (text.data[i] == '(' && --depth == 0) {
            *module = slice_trim_end(slice_head(text, i));
            *symbol = slice_between(text.data + i + 1, text.data + text.size - 1);
            return;
        }
    }
}

static bool could_be_module(struct slice module)
{
    if (!slice_contains(module, " "))
        return true;
    /* A path with spaces, or the title that a server gave its process. */
    return slice_starts_with(module, "/") || slice_at(module, 1) == ':' ||
           slice_ends_with(slice_before(module, " "), ":");
}

bool native_frame_read(struct report *report, struct slice line, struct frame *frame)
{
    struct match match;
    struct slice code, place;
    struct number address = {0};
    if (pattern_match_any(line, WORDS("%S[0x%x]%s", "%S[(%w)]%s"), &match)) {
        code = slice_trim_end(match.text[0]);
        address = KNOWN(match.number[1]);
        place = slice_trim(match.text[2]);
    } else if (pattern_match(line, "%S) %S:%d%$", &match)) {
        code = (struct slice){match.text[0].data, match.text[0].size + 1};
        place = slice_between(match.text[1].data, match.rest.data);
    } else {
        return false;
    }

    struct slice module, symbol;
    split_module(code, &module, &symbol);
    if (!could_be_module(module) || (!address.known && (!module.size || !symbol.size)) ||
        (slice_contains(module, " ") && !slice_contains(code, "(") && module.data[0] != '/'))
        return false;
    frame->address = address;
    frame->inlined = !address.known;
    frame->module = slice_is_any(module, WORDS("?", "??")) ? NULL : report_text(report, module);
    native_frame_set_symbol(report, frame, slice_starts_with(symbol, "?+") ? SLICE("") : symbol);
    native_frame_set_place(report, frame, place);
    return true;
}

bool native_frame_read_darwin(struct report *report, struct slice line, struct frame *frame)
{
    struct match match, place;
    if (!pattern_match(line, "%d %s 0x%x %s", &match) || !slice_contains(match.text[3], " + "))
        return false;
    struct slice module = match.text[1], symbol = match.text[3];
    if (pattern_match(symbol, "%S + %d (%s)", &place)) {
        native_frame_set_place(report, frame, place.text[2]);
        symbol = slice_between(symbol.data, place.text[1].data + place.text[1].size);
    }
    frame->address = KNOWN(match.number[2]);
    if (slice_is(module, "???"))
        return true;
    frame->module = report_text(report, module);
    /* Without a symbol, the offset is from the image, which goes by its name or its address. */
    struct slice name = slice_before(symbol, " + ");
    if (slice_equals(name, module) || pattern_match(name, "0x%x%$", NULL))
        symbol = slice_from(symbol, name.size);
    native_frame_set_symbol(report, frame, symbol);
    return true;
}

const char *native_frame_path_start(struct slice line, const char *end)
{
    const char *start = end;
    for (; start > line.data && !strchr(" ]>|`\"", start[-1]); start--) {
        bool is_scope = start[-1] == ':' && start < end &&
                        (start[0] == ':' || (start - 1 > line.data && start[-2] == ':'));
        if (start[-1] == ':' && !is_scope)
            break;
    }
    return start;
}

const char *native_frame_locate(struct slice line)
{
    struct match match;
    if (!pattern_match(line, "%S[0x%x]", &match))
        return NULL;
    struct slice code = slice_trim_end(match.text[0]), module, symbol;
    split_module(code, &module, &symbol);
    const char *start = native_frame_path_start(line, module.data + module.size);
    module = slice_between(start, module.data + module.size);
    /* Loggers put thread ids in brackets too. */
    bool plausible = slice_contains(module, "/") || slice_contains(symbol, "+0x") ||
                     (slice_ends_with(code, "()") && match.rest.size == 0) ||
                     (code.size == match.text[0].size && match.rest.size == 0 && !symbol.size);
    return module.size > 0 && plausible ? start : NULL;
}
