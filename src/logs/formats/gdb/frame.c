#include "logs/formats/gdb/frame.h"

#include "base/text.h"
#include "logs/parse/pattern.h"
#include "logs/parse/stack.h"
#include "names/names.h"

enum { FRAMES_WITH_ARGUMENTS = 32, ARGUMENT_LIMIT = 8, LONGEST_VALUE = 200 };

/* A name may have parentheses of its own: "std::function<void (int)>::operator()(int) const". */
static bool starts_arguments(struct slice text)
{
    if (slice_skip(&text, ")"))
        return text.size == 0 || slice_starts_with_any(text, WORDS(" at", " from", " |"));
    if (slice_starts_with_any(text, WORDS("...)", "__args#", "args#", "warning:", "<error")))
        return true;
    slice_take_while(&text, char_is_word);
    return text.size == 0 || text.data[0] == '=' || slice_starts_with(text, "@entry=");
}

static bool split_name(struct slice *rest, struct slice *name)
{
    struct slice text = *rest;
    while (slice_skip_past(&text, " (")) {
        if (starts_arguments(text)) {
            *name = slice_between(rest->data, text.data - 2);
            *rest = text;
            return true;
        }
    }
    return false;
}

static void split_location(struct slice rest, struct gdb_frame *parts)
{
    struct match match;
    parts->arguments = rest;
    if (pattern_match(rest, "%S) at %s:%d", &match) && !slice_contains(match.text[1], "\"")) {
        parts->arguments = match.text[0];
        parts->file = match.text[1];
        parts->line = match.number[2];
    } else if (pattern_match(rest, "%S) from %s", &match) && !slice_contains(match.text[1], "\"")) {
        parts->arguments = match.text[0];
        parts->module = match.text[1];
    } else {
        slice_drop_suffix(&parts->arguments, ")");
    }
}

bool gdb_frame_split(struct slice text, struct gdb_frame *parts)
{
    struct match match;
    *parts = (struct gdb_frame){0};
    if (pattern_match(text, "#%d ", &match)) {
        parts->level = KNOWN(match.number[0]);
        text = match.rest;
    }
    parts->trampoline = slice_starts_with(text, "<signal handler called>");
    if (parts->trampoline)
        return true;
    if (pattern_match(text, "0x%x in ", &match)) {
        parts->address = KNOWN(match.number[0]);
        text = match.rest;
    }
    if (char_is_digit(slice_at(text, 0)) || !split_name(&text, &parts->name) ||
        parts->name.size == 0 || slice_contains(parts->name, " #"))
        return false;
    split_location(text, parts);
    return true;
}

/* The length of the text up to the first of `stops` outside brackets and strings, or all of it. */
static size_t length_before(struct slice text, char stop)
{
    size_t depth = 0;
    bool in_string = false;
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (c == '\\' || (c == '\'' && slice_at(text, i + 2) == '\''))
            i += c == '\\' ? 1 : 2;
        else if (c == '"' || in_string)
            in_string ^= c == '"';
        else if (c == stop && depth == 0)
            return i;
        else if (strchr("({[", c))
            depth++;
        else if (strchr(")}]", c) && depth > 0)
            depth--;
    }
    return text.size;
}

bool gdb_frame_goes_on(struct slice text, struct slice next)
{
    struct gdb_frame parts;
    if (pattern_match_any(next, WORDS("#%d ", "(gdb)", "Thread %d ", "%w = "), NULL) &&
        !slice_ends_with(text, ","))
        return false;
    if (!gdb_frame_split(text, &parts))
        return next.data[0] == '(' || slice_ends_with(text, " in") || slice_contains(next, " (");
    if (parts.trampoline || parts.file.size > 0 || parts.module.size > 0)
        return false;
    struct slice arguments = slice_between(parts.arguments.data, text.data + text.size);
    if (length_before(arguments, ')') == arguments.size)
        return next.data[0] != '#' && slice_contains_any(next, WORDS("=", ")"));
    return slice_starts_with_any(next, WORDS("at ", "from ")) || slice_ends_with(text, ") at") ||
           slice_ends_with(text, ") from");
}

static void add_arguments(struct report *report, struct frame *frame, struct slice text)
{
    while (text.size > 0 && frame->arguments.count < ARGUMENT_LIMIT) {
        size_t length = length_before(text, ',');
        struct slice value = slice_trim(slice_head(text, length));
        text = slice_from(text, length + 1);
        struct slice name = slice_take_while(&value, char_is_word);
        if (name.size == 0 || !slice_skip(&value, "="))
            continue;
        struct match match;
        if (pattern_match(value, "%w@entry=", &match))
            value = match.rest;
        if (value.size > 0 && !slice_starts_with_any(value, WORDS("<", "...", "Cannot access")))
            pairs_set(&report->arena, &frame->arguments, name, utf8_head(value, LONGEST_VALUE));
    }
}

static void add_python_frame(struct report *report, struct thread *stack, struct slice arguments)
{
    struct match match;
    if (pattern_find(arguments, "Frame 0x%x, for file %s, line %d, in %w", &match))
        log_add_frame(report, stack,
                      (struct frame){.function = report_text(report, match.text[3]),
                                     .language = LANGUAGE_PYTHON,
                                     .file = report_text(report, match.text[1]),
                                     .line = (int64_t)match.number[2]});
}

void gdb_frame_add(struct report *report, struct thread *stack, const struct gdb_frame *parts)
{
    struct frame frame = {
        .address = parts->address,
        .module = report_text(report, parts->module),
        .file = report_text(report, parts->file),
        .line = (int64_t)parts->line,
        .trampoline = parts->trampoline,
    };
    /* gdb leaves out the address of a frame that another was inlined into. */
    struct frame *inner = vector_last(&stack->frames);
    bool innermost = !inner || inner->trampoline;
    if (!innermost && !parts->address.known && !parts->trampoline && !inner->omitted_after) {
        inner->inlined = true;
        frame.address = inner->address;
    }
    frame.interrupted = innermost && (inner || parts->level.value == 0);
    if (slice_contains(parts->name, "PyEval_EvalFrame") &&
        !slice_is(parts->name, "_PyEval_EvalFrame") &&
        !(inner && string_contains(inner->function, "PyEval_EvalFrame") &&
          !slice_is(parts->name, inner->function)))
        add_python_frame(report, stack, parts->arguments);

    frame_set_symbol(&report->arena, &frame, parts->name);
    if (frame.file && !frame.language)
        frame.language = language_of_file(frame.file);
    if (stack->frames.count < FRAMES_WITH_ARGUMENTS)
        add_arguments(report, &frame, parts->arguments);
    log_add_frame(report, stack, frame);
}
