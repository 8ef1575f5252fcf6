#include "logs/formats/ruby/stack.h"

#include "logs/parse/pattern.h"
#include "logs/parse/stack.h"

/* How many frames of the backtrace in a row may lack a control frame of their own. */
enum { LOOKAHEAD = 3 };

/* The Ruby frames, innermost first, and where each run of them that one vm_exec owns ends. */
struct runs {
    frame_list frames;
    VECTOR(size_t) ends;
};

/* "c:0007 p:0005 s:0027 e:000026 BLOCK app.rb:3 [FINISH]"; the fields differ between versions. */
bool ruby_stack_read_control_frame(struct ruby_stack *stack, struct report *report,
                                   struct slice line)
{
    if (!pattern_match(line, "c:%d p:%w s:", NULL))
        return false;
    struct control_frame control = {.frame.language = LANGUAGE_RUBY};
    control.finishes = slice_drop_suffix(&line, "[FINISH]");
    struct slice type;
    do
        type = slice_take_word(&line);
    while (slice_contains(type, ":"));
    control.finishes |= slice_is(type, "FINISH"); /* a frame of its own in 1.9 */

    struct match match;
    if (slice_is(type, "CFUNC") && pattern_match(line, ":%s", &match)) {
        control.frame.function = report_text(report, match.text[0]);
        control.frame.native_method = true;
    } else if (pattern_match(line, "%S:%d%$", &match)) {
        control.frame.file = report_text(report, match.text[0]);
        control.frame.line = (int64_t)match.number[1];
    }
    if (stack->control.count < LOG_FRAME_LIMIT)
        vector_append(&report->arena, &stack->control, control);
    return true;
}

/* "app.rb:3:in `walk'", with a plain quote from 3.4 on. */
bool ruby_stack_read_backtrace(struct ruby_stack *stack, struct report *report, struct slice line)
{
    struct match match;
    if (!pattern_match_any(line, WORDS("%s:in `%S'%$", "%s:in '%S'%$", "%s:in %w'%$"), &match))
        return false;
    struct frame frame = {.language = LANGUAGE_RUBY,
                          .function = report_text(report, match.text[1])};
    struct slice file = match.text[0];
    if (pattern_match(file, "%S:%d%$", &match)) {
        file = match.text[0];
        frame.line = (int64_t)match.number[1];
    }
    frame.file = report_text(report, file);
    log_add_frame(report, &stack->backtrace, frame);
    return true;
}

static bool is_same_frame(const struct frame *control, const struct frame *named)
{
    if (control->file)
        return control->line == named->line && string_equals(control->file, named->file);
    /* From 3.4 on a backtrace may say "Array#each". */
    struct slice name = slice_of(named->function);
    return control->function && slice_drop_suffix(&name, control->function) &&
           (name.size == 0 || slice_ends_with(name, "#") || slice_ends_with(name, "."));
}

/* The backtrace is outermost first in every known version, but the control frames have the say. */
static void put_innermost_first(struct ruby_stack *stack)
{
    frame_list *frames = &stack->backtrace.frames;
    vector_for_each (control, &stack->control) {
        if (frames->count == 0 || (!control->frame.function && !control->frame.file))
            continue;
        if (is_same_frame(&control->frame, frames->items) &&
            !is_same_frame(&control->frame, vector_last(frames)))
            return;
        break;
    }
    log_reverse_frames(&stack->backtrace);
}

static struct runs find_runs(const struct ruby_stack *stack, struct arena *arena)
{
    const frame_list *named = &stack->backtrace.frames;
    struct runs runs = {0};
    size_t next = 0;
    vector_for_each (control, &stack->control) {
        size_t twin = next, end = MIN(named->count, next + LOOKAHEAD + 1);
        while (twin < end && !is_same_frame(&control->frame, &named->items[twin]))
            twin++;
        if (twin < end) {
            while (next <= twin)
                vector_append(arena, &runs.frames, named->items[next++]);
            runs.frames.items[runs.frames.count - 1].native_method = control->frame.native_method;
        } else if (next == 0 && (control->frame.function || control->frame.file)) {
            /* The backtrace is missing, or was cut before it came to the innermost frames. */
            vector_append(arena, &runs.frames, control->frame);
        }
        if (control->finishes)
            vector_append(arena, &runs.ends, runs.frames.count);
    }
    while (next < named->count)
        vector_append(arena, &runs.frames, named->items[next++]);
    return runs;
}

static bool is_vm_exec(const struct frame *frame)
{
    return !frame->inlined && !frame->handler &&
           string_is_any(frame->function, "vm_exec", "rb_vm_exec");
}

void ruby_stack_merge(struct ruby_stack *stack, struct report *report, struct thread *thread)
{
    AUTO_ARENA struct arena scratch = {0};
    put_innermost_first(stack);
    struct runs runs = find_runs(stack, &scratch);
    const frame_list native = EXCHANGE(thread->frames, (frame_list){0});

    size_t run = 0, next = 0, call_start = 0;
    for (size_t i = 0; i < native.count; i++) {
        if (native.items[i].inlined && i + 1 < native.count)
            continue;
        if (is_vm_exec(&native.items[i]) && run < runs.ends.count)
            for (size_t end = runs.ends.items[run++]; next < end; next++)
                log_add_frame(report, thread, runs.frames.items[next]);
        while (call_start <= i)
            log_add_frame(report, thread, native.items[call_start++]);
    }
    if (run == 0 && native.count > 0 && runs.frames.count > 0)
        report_add_note(report, "The log does not show how the Ruby and C stacks interleave, so "
                                "the Ruby frames follow the native ones.");
    while (next < runs.frames.count)
        log_add_frame(report, thread, runs.frames.items[next++]);
}
