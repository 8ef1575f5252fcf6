#include "logs/formats/hotspot/hs_err.h"
#include "logs/formats/java.h"
#include "logs/parse/pattern.h"
#include "logs/parse/stack.h"
#include "names/roles.h"

#include <inttypes.h>

/* -XX:StackPrintLimit, after which the native list says "...<more frames>...". */
enum { NATIVE_FRAMES_PRINTED = 100 };

/*
 * JavaThread "main" daemon [_thread_in_vm, id=7, stack(0x7f10,0x7f20) (1024K)] VMThread "VM Thread"
 * [stack: 0x7f10,0x7f20] [id=13]
 */
static void describe_thread(struct report *report, struct thread *thread, uint64_t handle,
                            struct slice text)
{
    struct match match;
    thread->handle = arena_format(&report->arena, "0x%" PRIx64, handle);
    if (pattern_match(text, "%w \"%S\"%s", &match)) {
        thread->name = report_text(report, match.text[1]);
        text = match.text[2];
    } else {
        thread->name = report_text(report, slice_take_word(&text));
    }
    thread->daemon = slice_contains(text, "daemon");
    if (pattern_find(text, "[_thread_%w,", &match))
        java_set_state(
            thread, arena_format(&report->arena, "_thread_%.*s", SLICE_ARGUMENTS(match.text[0])));
    if (pattern_find_any(text, WORDS("id=%d,", "id=%d]"), &match))
        thread->id = (int64_t)match.number[0];
    if (pattern_find_any(text, WORDS("stack(%x,%x)", "stack: %x,%x]"), &match)) {
        thread->stack_start = KNOWN(match.number[0]);
        thread->stack_end = KNOWN(match.number[1]);
    }
}

static bool read_current_thread(struct hs_err *log, struct slice line)
{
    struct report *report = log->report;
    struct thread *thread = hs_err_thread(log);
    struct match match;
    if (pattern_match(line, "Current thread (%x): %s", &match)) {
        describe_thread(report, thread, match.number[0], match.text[1]);
        report->jvm.thread_kind = report_text(report, slice_take_word(&match.text[1]));
    } else if (slice_starts_with(line, "Current thread is native thread")) {
        report->jvm.thread_kind = "native";
        *vector_push(&report->arena, &report->boundary.clearances) = (struct thread_clearance){
            .thread = thread->id, .runtime = "hotspot", .clearance = CLEARANCE_FOREIGN};
    } else if (pattern_match(line, "Stack: [%x,%x]", &match)) {
        thread->stack_start = KNOWN(match.number[0]);
        thread->stack_end = KNOWN(match.number[1]);
        if (pattern_find(match.rest, "sp=%x,", &match))
            log->sp = KNOWN(match.number[0]);
    } else {
        return false;
    }
    return true;
}

static bool read_listed_thread(struct hs_err *log, struct slice line)
{
    struct match match;
    bool is_current = slice_skip(&line, "=>");
    if (!pattern_match_any(line, WORDS("0x%x (exited) %s", "0x%x %s"), &match))
        return false;
    struct slice kind = slice_before(match.text[1], " ");
    if (!slice_ends_with(kind, "Thread") && !slice_ends_with(kind, "Worker"))
        return false;

    struct thread listed = {0}, *current = hs_err_thread(log);
    describe_thread(log->report, &listed, match.number[0], match.text[1]);
    if (is_current && !current->handle) {
        describe_thread(log->report, current, match.number[0], match.text[1]);
        log->report->jvm.thread_kind = report_text(log->report, kind);
    } else if (!string_equals(listed.handle, current->handle)) {
        *log_add_thread(log->report) = listed;
    }
    return true;
}

/* "C2: 344047 27370 ! 4 pkg.Class::method @ 12 (812 bytes)"; JDK 6 has "pkg.Class.method(I)V". */
static bool read_compile_task(struct report *report, struct slice line)
{
    struct match match;
    if (!pattern_match(line, "%w:%s (%d bytes)", &match))
        return false;
    struct slice task = slice_before(match.text[1], " @ ");
    struct slice method = slice_from(task, slice_find_last(task, " ") + 1);
    report->jvm.compiler = report_text(report, match.text[0]);
    if (pattern_match(method, "%s::%s", &match))
        report->jvm.compile_task =
            arena_format(&report->arena, "%.*s.%.*s", SLICE_ARGUMENTS(match.text[0]),
                         SLICE_ARGUMENTS(slice_before(match.text[1], "(")));
    else
        report->jvm.compile_task = java_method_name(report, method);
    return true;
}

static bool read_heading(struct hs_err *log, struct slice line)
{
    if (slice_starts_with(line, "Native frames:")) {
        log->list = HS_ERR_NATIVE_FRAMES;
        log->has_native_frames = true;
    } else if (slice_starts_with(line, "Java frames:")) {
        /* Only a Java thread has them. A GC thread's are of the thread that it scanned. */
        const char *kind = log->report->jvm.thread_kind;
        bool is_own = !kind || string_equals(kind, "JavaThread");
        log->list = is_own ? HS_ERR_JAVA_FRAMES : HS_ERR_NO_LIST;
    } else if (slice_starts_with(line, "Current CompileTask:")) {
        log->list = HS_ERR_COMPILE_TASK;
    } else {
        return false;
    }
    return true;
}

static bool read_list_item(struct hs_err *log, struct slice line)
{
    if (log->list == HS_ERR_COMPILE_TASK) {
        log->list = HS_ERR_NO_LIST;
        return read_compile_task(log->report, line);
    }
    if (log->list != HS_ERR_NATIVE_FRAMES && log->list != HS_ERR_JAVA_FRAMES)
        return false;
    if (slice_starts_with(line, "...<more frames>")) {
        report_add_note(log->report, "The JVM printed only the innermost frames of the stack.");
        return true;
    }
    struct frame frame = {0};
    if (!hs_err_read_frame(log->report, line, &frame))
        return false;
    log_add_frame(log->report, log->list == HS_ERR_JAVA_FRAMES ? &log->java : hs_err_thread(log),
                  frame);
    return true;
}

bool hs_err_read_threads(struct hs_err *log, struct slice line)
{
    return read_heading(log, line) || read_list_item(log, line) || read_current_thread(log, line) ||
           read_listed_thread(log, line);
}

static size_t find_frame(const frame_list *frames, size_t from, const struct frame *wanted)
{
    for (size_t i = from; i < MIN(frames->count, NATIVE_FRAMES_PRINTED + 1); i++)
        if (string_equals(frames->items[i].function, wanted->function))
            return i;
    return SIZE_MAX;
}

/*
 * The native list may stop at the first Java frame, or go on and repeat some or all of the Java
 * list. A Java frame that it lacks belongs before the next one that it has.
 */
static void merge_java_frames(struct hs_err *log)
{
    struct thread *thread = hs_err_thread(log);
    const frame_list native = EXCHANGE(thread->frames, (frame_list){0}), *java = &log->java.frames;
    size_t next_native = 0, next_java = 0;
    for (size_t i = 0; i <= java->count; i++) {
        size_t twin =
            i < java->count ? find_frame(&native, next_native, &java->items[i]) : native.count;
        if (twin == SIZE_MAX)
            continue;
        while (next_native < twin)
            log_add_frame(log->report, thread, native.items[next_native++]);
        while (next_java < i)
            log_add_frame(log->report, thread, java->items[next_java++]);
        if (twin < native.count)
            log_add_frame(log->report, thread, native.items[next_native++]);
        next_java++;
    }
}

static bool is_error_reporter(const struct frame *frame)
{
    return string_starts_with_any(frame->function, "VMError::", "report_vm_", "report_fatal",
                                  "report_should_not", "report_unimplemented",
                                  "report_java_out_of");
}

void hs_err_finish_threads(struct hs_err *log)
{
    struct thread *thread = hs_err_thread(log);
    frame_list *frames = &thread->frames;
    /* The header can name a frame of which the list has only the address. */
    if (log->problematic.found_by && frames->count == 0)
        log_add_frame(log->report, thread, log->problematic);
    else if (log->problematic.function && !frames->items[0].function && !frames->items[0].module)
        frames->items[0] = log->problematic;

    if (log->pc.known && frames->count > 0) {
        frames->items[0].address = log->pc;
        frames->items[0].interrupted = true;
    }
    merge_java_frames(log);
    for (size_t i = 0; i + 1 < frames->count && is_error_reporter(&frames->items[i]); i++)
        frames->items[i].handler = true;
    /* The JVM may also give up while it handles a signal. */
    if (frames->count > 0 && frames->items[0].handler)
        thread_mark_handler(thread);
}
