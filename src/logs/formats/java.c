#include "logs/formats/java.h"

#include "base/map.h"
#include "logs/parse/pattern.h"
#include "logs/parse/stack.h"
#include "names/names.h"

enum { HELD_LOCK_LIMIT = 256, BUSY_PERCENT = 50 };

const char *java_method_name(struct report *report, struct slice name)
{
    name = slice_before(name, "(");
    size_t dot = slice_find_last(name, ".");
    bool is_method = dot != SLICE_NOT_FOUND && dot > 0 && dot + 1 < name.size &&
                     !slice_contains(slice_head(name, dot), " ");
    return is_method ? name_java(&report->arena, name) : NULL;
}

struct frame *java_read_frame(struct report *report, struct thread *thread, struct slice line)
{
    return slice_skip(&line, "at ") ? java_read_call(report, thread, line) : NULL;
}

struct frame *java_read_call(struct report *report, struct thread *thread, struct slice text)
{
    struct match match;
    if (!pattern_match(text, "%s(%s", &match))
        return NULL;
    struct frame frame = {.language = LANGUAGE_JAVA,
                          .function = java_method_name(report, match.text[0])};
    if (!frame.function)
        return NULL;

    /* "java.base@25/Thread.java:1)", or OpenJ9's "Thread.java:1(Compiled Code))". */
    struct slice place = match.text[1];
    frame.compiled = slice_contains(place, "Compiled Code");
    frame.native_method = slice_contains(place, "Native Method");
    slice_skip_past(&place, "/");
    if (pattern_match(place, "%w:%d%s)", &match)) {
        frame.file = report_text(report, match.text[0]);
        frame.line = (int64_t)match.number[1];
    } else if (pattern_match(place, "%w)", &match) && slice_contains(match.text[0], ".")) {
        frame.file = report_text(report, match.text[0]);
    }
    return log_add_frame(report, thread, frame);
}

struct lock java_lock(struct report *report, bool is_monitor, uint64_t address, struct slice class)
{
    struct lock lock = lock_new(&report->arena, WAIT_MUTEX, "Java monitor", address);
    lock.name = name_java(&report->arena, class);
    if (is_monitor)
        return lock;
    if (slice_contains_any(class, WORDS("Lock", "Worker"))) {
        lock.class = slice_contains(class, "ReadWriteLock") ? WAIT_RWLOCK : WAIT_MUTEX;
        lock.kind = "Java lock";
    } else {
        lock.class = WAIT_CONDITION;
        lock.kind = "Java synchronizer";
    }
    return lock;
}

void java_set_state(struct thread *thread, const char *state)
{
    bool waits = string_contains_any(state, "sleep", "WAITING", "waiting", "Object.wait", "blocked",
                                     "BLOCKED", "parked");
    thread->state = state;
    thread->activity = waits ? ACTIVITY_WAITING : ACTIVITY_UNKNOWN;
}

bool java_is_idle_parker(struct slice class)
{
    return slice_contains_any(class, WORDS("ConditionObject", "Queue$", "TransferQueue",
                                           "ForkJoinPool", "DelayScheduler"));
}

void java_hold(struct report *report, struct thread *thread, struct lock lock)
{
    if (thread->holds.count >= HELD_LOCK_LIMIT || string_equals(thread->waits_for.id, lock.id))
        return;
    vector_for_each (held, &thread->holds)
        if (string_equals(held->id, lock.id))
            return;
    vector_append(&report->arena, &thread->holds, lock);
}

void java_set_out_of_memory(struct report *report, struct slice detail)
{
    report->kind = KIND_OUT_OF_MEMORY;
    report->exception.type = "java.lang.OutOfMemoryError";
    report->exception.message = report->exception.message ?: report_text(report, detail);
}

/* How many of the outermost frames two stacks share. The line counts for all but the last. */
static int64_t count_steady_frames(const frame_list *before, const frame_list *now)
{
    size_t count = 0;
    while (count < MIN(before->count, now->count)) {
        const struct frame *old = &before->items[before->count - 1 - count];
        const struct frame *new = &now->items[now->count - 1 - count];
        if (!string_equals(old->function, new->function))
            break;
        count++;
        if (old->line != new->line)
            break;
    }
    return (int64_t)count;
}

/* RUNNABLE also covers waiting in a socket, so only CPU time shows that a thread ran. */
static void sample(const struct thread *before, struct thread *now, uint64_t interval_ms)
{
    const struct samples *past = &before->samples;
    struct samples *samples = &now->samples;
    int64_t steady = count_steady_frames(&before->frames, &now->frames);
    samples->taken = past->taken ? past->taken + 1 : 2;
    samples->steady_frames = past->taken ? MIN(steady, past->steady_frames) : steady;
    if (interval_ms > 0 && before->cpu_ms.known && now->cpu_ms.value >= before->cpu_ms.value)
        samples->cpu_percent =
            (int64_t)MIN(100, (now->cpu_ms.value - before->cpu_ms.value) * 100 / interval_ms);
    samples->running = past->running;
    if (samples->cpu_percent >= BUSY_PERCENT)
        samples->running += past->taken ? 1 : 2;
}

void java_compare_dumps(const struct report *earlier, struct report *later)
{
    uint64_t then = earlier->process.uptime_ms.value, now = later->process.uptime_ms.value;
    AUTO_MAP struct map by_id = {0};
    vector_for_each (thread, &earlier->threads)
        map_insert(&by_id, (uint64_t)thread->id, NULL)->pointer = thread;

    vector_for_each (thread, &later->threads) {
        const struct map_entry *entry = map_find(&by_id, (uint64_t)thread->id);
        const struct thread *before = entry ? entry->pointer : NULL;
        if (before && thread->handle && string_equals(before->handle, thread->handle))
            sample(before, thread, now > then ? now - then : 0);
    }
}
