#include "logs/formats/openj9/javacore_threads.h"

#include "base/clock.h"
#include "base/map.h"
#include "logs/formats/java.h"
#include "logs/formats/openj9/fault.h"
#include "logs/parse/pattern.h"
#include "logs/parse/stack.h"
#include "names/roles.h"

#include <inttypes.h>

enum { NANOSECONDS_PER_MS = 1000000, IDENT_USE_LIMIT = 1024 };

static const struct {
    const char *code, *state;
} states[] = {
    {"R", "runnable"}, {"CW", "waiting"},  {"MW", "blocked"},   {"B", "blocked"},
    {"P", "parked"},   {"S", "suspended"}, {"Z", "terminated"},
};

/* "java/util/TaskQueue@0x00000000E05FF328", which old versions follow with "/" and a number. */
static bool read_object(struct report *report, struct slice text, bool is_monitor,
                        struct lock *lock)
{
    struct match match;
    if (!pattern_match(text, "%s@%x", &match))
        return false;
    *lock = java_lock(report, is_monitor, match.number[1], match.text[0]);
    return true;
}

/* How many of the innermost frames only take the stack: the dumper's, and a signal handler's. */
static size_t count_dumper_frames(const frame_list *frames)
{
    size_t count = 0;
    while (count < frames->count && string_starts_with_any(frames->items[count].module, "libj9prt",
                                                           "libj9dmp", "J9PRT", "j9prt", "j9dmp"))
        count++;
    bool has_trampoline = count > 0 && count < frames->count && !frames->items[count].function &&
                          module_role(frames->items[count].module) == ROLE_SYSTEM;
    return count + has_trampoline;
}

static void end_thread(struct javacore_threads *threads, struct report *report)
{
    if (threads->thread) {
        frame_list *native = &threads->thread->frames;
        size_t count = count_dumper_frames(native);
        if (count > 0 && threads->in_current)
            log_mark_handler_through(threads->thread, count - 1);
        else if (count > 0)
            vector_remove(native, 0, count);
        vector_for_each (frame, &threads->java.frames)
            log_add_frame(report, threads->thread, *frame);
    }
    threads->thread = NULL;
    threads->released = NULL;
    threads->java.frames.count = 0;
}

/*
 * "main" J9VMThread:0x287C800, omrthread_t:0x2B4A1C04, java/lang/Thread:0xFF397898, state:R, prio=5
 * "main" (TID:0x292B960, sys_thread_t:0x19875E0, state:R, native ID:0x1580) prio=5
 */
static void begin_thread(struct javacore_threads *threads, struct report *report, struct slice text)
{
    struct thread thread = {0};
    struct match match;
    if (pattern_match(text, "\"%S\" %s", &match)) {
        thread.name = report_text(report, match.text[0]);
        text = match.text[1];
    }
    /* The list of monitors calls a thread by whichever of these its version has first. */
    if (pattern_find_any(
            text, WORDS("J9VMThread:%x", "sys_thread_t:%x, state:%w, native", "TID:%x"), &match))
        thread.handle = arena_format(&report->arena, "0x%" PRIx64, match.number[0]);
    if (pattern_find(text, "native ID:%x", &match))
        thread.id = (int64_t)match.number[0];
    if (pattern_find(text, "state:%w,", &match))
        array_for_each (state, states)
            if (slice_is(match.text[0], state->code))
                java_set_state(&thread, state->state);

    /* Old versions list the current thread again among the others. */
    if (threads->has_current && thread.handle &&
        string_equals(report->threads.items[0].handle, thread.handle))
        return;
    threads->has_current |= threads->in_current && report->threads.count == 0;
    threads->thread = log_add_thread(report);
    *threads->thread = thread;
}

static void add_use(struct javacore_threads *threads, struct report *report, struct slice text,
                    bool is_held)
{
    struct match match;
    if (threads->monitor.kind && threads->uses.count < LOG_THREAD_LIMIT &&
        pattern_find_any(text, WORDS("\"%S\" (J9VMThread:%x)", "\"%S\" (%x)"), &match))
        vector_append(&report->arena, &threads->uses,
                      ((struct monitor_use){match.number[1], report_text(report, match.text[0]),
                                            threads->monitor, is_held}));
}

/* "Blocked on: OBJECT Owned by: THREAD", or "Parked on:", or "Waiting on:" for Object.wait(). */
static void read_wait(struct javacore_threads *threads, struct report *report, struct slice text)
{
    struct match match;
    if (!pattern_match(text, "%w on: %s", &match))
        return;
    bool is_parked = slice_is(match.text[0], "Parked");
    if (!read_object(report, match.text[1], !is_parked, &threads->monitor))
        return;
    if (slice_is(match.text[0], "Waiting")) {
        threads->released = threads->monitor.id;
    } else if (!is_parked || !java_is_idle_parker(slice_before(match.text[1], "@"))) {
        threads->thread->waits_for = threads->monitor;
        add_use(threads, report, slice_after(text, "Owned by:"), true);
    }
}

static void read_stack_line(struct javacore_threads *threads, struct report *report,
                            struct slice text)
{
    struct lock lock;
    const struct frame *frame = java_read_frame(report, &threads->java, text);
    if (frame && string_ends_with(frame->function, "LockSupport.parkNanos"))
        threads->thread->waits_for.timed = threads->thread->waits_for.kind != NULL;
    else if (slice_skip(&text, "(entered lock: ") && read_object(report, text, true, &lock) &&
             !string_equals(lock.id, threads->released))
        java_hold(report, threads->thread, lock);
}

static void read_thread_line(struct javacore_threads *threads, struct report *report,
                             struct slice tag, struct slice text)
{
    struct thread *thread = threads->thread;
    struct frame frame = {0};
    struct match match;
    if (slice_ends_with(tag, "XESTACKTRACE")) {
        read_stack_line(threads, report, text);
    } else if (slice_is(tag, "4XENATIVESTACK") && j9_read_native_frame(report, text, &frame)) {
        log_add_frame(report, thread, frame);
    } else if (slice_is(tag, "3XMTHREADBLOCK")) {
        read_wait(threads, report, text);
    } else if (slice_is(tag, "3XMJAVALTHREAD")) {
        thread->daemon = slice_contains(text, "isDaemon:true");
    } else if (pattern_match(text, "CPU usage total: %d.%d secs", &match)) {
        thread->cpu_ms = KNOWN(match.number[0] * SECOND_MS + match.number[1] / NANOSECONDS_PER_MS);
    } else if (pattern_match(text, "(native thread ID:%x,", &match)) {
        thread->id = (int64_t)match.number[0];
    } else if (pattern_match(text, "(native stack address range from:%x, to:%x,", &match)) {
        thread->stack_start = KNOWN(MIN(match.number[0], match.number[1]));
        thread->stack_end = KNOWN(MAX(match.number[0], match.number[1]));
    }
}

static void read_owner(struct javacore_threads *threads, struct report *report, struct slice text)
{
    struct match match;
    if (!read_object(report, text, true, &threads->monitor))
        return;
    if (!pattern_find(text, "by thread ident %x", &match))
        add_use(threads, report, text, true);
    else if (threads->by_ident.count < IDENT_USE_LIMIT)
        vector_append(&report->arena, &threads->by_ident,
                      ((struct monitor_use){.thread = match.number[0], .lock = threads->monitor}));
}

/* ident 0x08 "Thread-1" (0x10DD9048) ee 0x10DD8E70 */
static void read_ident(struct javacore_threads *threads, struct report *report, struct slice text)
{
    struct match match;
    if (!pattern_match(text, "ident %x", &match))
        return;
    vector_for_each (use, &threads->by_ident) {
        if (use->thread == match.number[0]) {
            threads->monitor = use->lock;
            add_use(threads, report, text, true);
        }
    }
}

/*
 * A deadlock reads: a thread, the object that it waits for, the thread that owns that, and so on.
 */
static void read_lock_line(struct javacore_threads *threads, struct report *report,
                           struct slice tag, struct slice text)
{
    if (slice_is_any(tag, WORDS("2LKMONINUSE", "2LKREGMON", "1LKDEADLOCK"))) {
        struct match match;
        threads->monitor = (struct lock){0};
        threads->is_flat = pattern_find(text, "infl_mon_t: %x", &match) && match.number[0] == 0;
    } else if (slice_is(tag, "3LKMONOBJECT") && !slice_contains(text, "<unowned>")) {
        read_owner(threads, report, text);
    } else if (slice_is(tag, "2LKFLATMON")) {
        read_ident(threads, report, text);
    } else if (slice_is(tag, "3LKWAITER") || (threads->is_flat && slice_is(tag, "3LKWAITNOTIFY"))) {
        add_use(threads, report, text, false);
    } else if (slice_is(tag, "2LKDEADLOCKTHR")) {
        add_use(threads, report, text, true);
        threads->deadlocked = report_text(report, text);
    } else if (slice_is(tag, "4LKDEADLOCKOBJ") &&
               read_object(report, text, !slice_starts_with(text, "java/util/concurrent/locks"),
                           &threads->monitor)) {
        add_use(threads, report, slice_of(threads->deadlocked), false);
    }
}

void javacore_threads_read(struct javacore_threads *threads, struct report *report,
                           struct slice tag, struct slice text)
{
    if (slice_is(tag, "3XMTHREADINFO") || slice_starts_with_any(tag, WORDS("0", "1XM")))
        end_thread(threads, report);
    if (slice_starts_with(tag, "1XM"))
        threads->in_current = slice_is(tag, "1XMCURTHDINFO");
    else if (slice_is(tag, "3XMTHREADINFO"))
        begin_thread(threads, report, text);
    else if (slice_starts_with(slice_from(tag, 1), "LK"))
        read_lock_line(threads, report, tag, text);
    else if (threads->thread)
        read_thread_line(threads, report, tag, text);
}

static void apply_uses(const struct javacore_threads *threads, struct report *report)
{
    AUTO_MAP struct map indexes = {0};
    for (size_t i = 0; i < report->threads.count; i++)
        map_insert_text(&indexes, slice_of(report->threads.items[i].handle), NULL)->index = i;

    vector_for_each (use, &threads->uses) {
        const char *handle = arena_format(&report->arena, "0x%" PRIx64, use->thread);
        bool is_new;
        struct map_entry *entry = map_insert_text(&indexes, slice_of(handle), &is_new);
        if (is_new) { /* the log was cut before this thread's own lines */
            *log_add_thread(report) = (struct thread){.name = use->thread_name, .handle = handle};
            entry->index = report->threads.count - 1;
        }
        struct thread *thread = &report->threads.items[entry->index];
        if (use->is_held)
            java_hold(report, thread, use->lock);
        else if (!thread->waits_for.kind)
            thread->waits_for = use->lock;
    }
}

struct thread *javacore_threads_finish(struct javacore_threads *threads, struct report *report)
{
    end_thread(threads, report);
    apply_uses(threads, report);
    return threads->has_current ? &report->threads.items[0] : NULL;
}
