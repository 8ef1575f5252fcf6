#include "logs/formats/hotspot/hs_err.h"
#include "logs/formats/java.h"
#include "logs/parse/native_frame.h"
#include "logs/parse/pattern.h"

/* "[libjvm.so+0x801075] Klass::size(oop)+0x35 (klass.cpp:12)", or a bare address. */
static bool read_native(struct report *report, struct slice text, struct frame *frame)
{
    struct match match;
    if (pattern_match(text, "0x%x", &match)) {
        frame->address = log_read_address(report, match.text[0]);
        return frame->address.known;
    }
    if (!pattern_match(text, "[%s+0x%x]%s", &match))
        return false;
    frame->module = report_text(report, match.text[0]);
    frame->module_offset = KNOWN(match.number[1]);

    struct slice symbol = slice_trim(slice_before(match.text[2], "(no source info"));
    if (pattern_match(symbol, "%S(%w:%d)%$", &match)) {
        frame->file = report_text(report, match.text[1]);
        frame->line = (int64_t)match.number[2];
        symbol = slice_trim(match.text[0]);
    }
    /* Solaris has no space after a return type that is a pointer: "Klass*oopDesc::klass()". */
    struct slice name = slice_before(symbol, "(");
    if (!slice_contains_any(name, WORDS("operator", "<")))
        symbol = slice_from(symbol, slice_find_last(name, "*") + 1);
    native_frame_set_symbol(report, frame, symbol);
    return true;
}

/* "~StubRoutines::call_stub 0x00007fa37eb38fa6" */
static bool read_stub(struct report *report, struct slice text, struct frame *frame)
{
    struct match match;
    if (!slice_skip(&text, "~") && !slice_starts_with(text, "blob 0x"))
        return false;
    if (pattern_match(text, "%S 0x%x%$", &match)) {
        frame->address = KNOWN(match.number[1]);
        text = match.text[0];
    }
    frame->function = report_text(report, text);
    frame->language = LANGUAGE_JIT;
    return true;
}

/* "pkg.Class.method(I)V+4 java.base@17" */
static bool read_method(struct report *report, struct slice text, struct frame *frame)
{
    if (!slice_contains(text, "(") || !(frame->function = java_method_name(report, text)))
        return false;
    frame->language = LANGUAGE_JAVA;
    return true;
}

/*
 * "18293% c2 pkg.Class.method(I)V (690 bytes) @ 0x7ff0dd9fd0f4 [...]". JDK 7 has only the method,
 * and the wrapper of a native method has no compiler.
 */
static bool read_compiled(struct report *report, struct slice text, struct frame *frame)
{
    struct match match;
    if (pattern_match_any(text, WORDS("%d%% %s", "%d %s"), &match))
        text = match.text[1];
    if (slice_starts_with_any(text, WORDS("C1 ", "C2 ", "c1 ", "c2 ", "jvmci ", "JVMCI ")))
        text = slice_after(text, " ");
    if (!read_method(report, text, frame))
        return false;
    frame->native_method = slice_contains(text, "(0 bytes)");
    frame->compiled = !frame->native_method;
    if (pattern_find(text, "@ 0x%x", &match))
        frame->address = KNOWN(match.number[0]);
    return true;
}

static const struct {
    char tag;
    bool (*read)(struct report *report, struct slice text, struct frame *frame);
} frame_kinds[] = {
    {'C', read_native}, {'V', read_native},   {'v', read_stub},
    {'j', read_method}, {'J', read_compiled}, {'A', read_compiled},
};

bool hs_err_read_frame(struct report *report, struct slice line, struct frame *frame)
{
    array_for_each (kind, frame_kinds) {
        if (slice_at(line, 0) == kind->tag && slice_at(line, 1) == ' ' &&
            kind->read(report, slice_trim(slice_from(line, 1)), frame)) {
            frame->found_by = FOUND_BY_LOG;
            return true;
        }
    }
    return false;
}
