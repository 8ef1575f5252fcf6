#include "logs/formats/julia/frame.h"

#include "logs/parse/pattern.h"
#include "names/names.h"

static const char *const places[] = {"%S:%d%$", "%S:%d [inlined]%$", NULL};

/* Prose has " at " in it too. Only C++ and a few of Julia's own names have spaces. */
static bool is_function_name(struct slice name)
{
    return name.size > 0 &&
           (!slice_contains(name, " ") || slice_contains_any(name, WORDS("<", "(", "operator ")) ||
            slice_is_any(name, WORDS("macro expansion", "top-level scope", "multiple call sites",
                                     "macro expansion;")));
}

bool julia_is_frame(struct slice line)
{
    struct match match;
    if (pattern_match(line, "unknown function (ip: %w)", NULL))
        return true;
    if (!pattern_match(line, "%s at %s", &match) || !is_function_name(match.text[0]))
        return false;
    struct slice place = match.text[1];
    if (slice_ends_with(place, "(unknown line)") ||
        slice_ends_with(place, "(unknown line) [inlined]"))
        return true;
    /* Not "started at 10:30". */
    return pattern_match_any(place, places, &match) &&
           !char_is_digit(slice_at(match.text[0], match.text[0].size - 1));
}

bool julia_read_place(struct report *report, struct slice text, struct frame *frame)
{
    struct match match;
    if (!pattern_match_any(text, places, &match))
        return false;
    frame->file = report_text(report, match.text[0]);
    frame->line = MAX((int64_t)match.number[1], 0);
    frame->inlined = slice_ends_with(text, "[inlined]");
    /* Code that was typed in has no file: "REPL[3]", "In[7]", "none". */
    bool is_typed = slice_ends_with(match.text[0], "]") || slice_ends_with(match.text[0], "none");
    frame->language = is_typed ? LANGUAGE_JULIA : language_of_file(frame->file);
    return true;
}

/* Julia prints no version, but it is usually installed in a folder that is named for it. */
static void infer_version(struct report *report, struct slice line)
{
    struct match match;
    if (pattern_find_any(line, WORDS("/julia-1.%d.%d", "\\julia-1.%d.%d", "\\Julia-1.%d.%d"),
                         &match))
        report_add_runtime(report, "julia",
                           slice_between(match.start + strlen("/julia-"), match.rest.data));
}

bool julia_read_frame(struct report *report, struct slice line, struct frame *frame)
{
    struct match match;
    if (!julia_is_frame(line))
        return false;
    if (pattern_match(line, "unknown function (ip: %w)", &match)) {
        uint64_t address = 0;
        slice_take_hex(&match.text[0], &address);
        frame->address = KNOWN(address);
        if (slice_skip(&match.rest, " at ") && !slice_is(match.rest, "(unknown file)"))
            frame->module = report_text(report, match.rest);
        return true;
    }

    infer_version(report, line);
    pattern_match(line, "%s at %s", &match);
    if (!julia_read_place(report, match.text[1], frame))
        frame->module = report_text(report, slice_before(match.text[1], "(unknown line)"));
    if (frame->language == LANGUAGE_JULIA && !name_julia(&report->arena, match.text[0], NULL))
        frame->function = report_text(report, match.text[0]);
    else
        frame_set_symbol(&report->arena, frame, match.text[0]);
    return true;
}
