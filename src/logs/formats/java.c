#include "logs/formats/java.h"

#include "logs/pattern.h"
#include "logs/stack.h"
#include "names/names.h"

#include <inttypes.h>

enum { HELD_LOCK_LIMIT = 256 };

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
    struct match m;
    if (!pattern_match(line, "at %s(%s", &m))
        return NULL;
    struct frame frame = {.language = LANGUAGE_JAVA,
                          .function = java_method_name(report, m.text[0])};
    if (!frame.function)
        return NULL;

    /* "java.base@25/Thread.java:1)", or OpenJ9's "Thread.java:1(Compiled Code))". */
    struct slice place = m.text[1];
    frame.compiled = slice_contains(place, "Compiled Code");
    frame.native_method = slice_contains(place, "Native Method");
    slice_skip_past(&place, "/");
    if (pattern_match(place, "%w:%d%s)", &m)) {
        frame.file = report_text(report, m.text[0]);
        frame.line = (int64_t)m.number[1];
    } else if (pattern_match(place, "%w)", &m) && slice_contains(m.text[0], ".")) {
        frame.file = report_text(report, m.text[0]);
    }
    return log_add_frame(report, thread, frame);
}

struct lock java_lock(struct report *report, bool is_monitor, uint64_t address, struct slice class)
{
    bool has_owner = slice_contains_any(class, WORDS("Lock", "Worker"));
    return (struct lock){
        .kind = is_monitor  ? "Java monitor"
                : has_owner ? "Java lock"
                            : "Java synchronizer",
        .id = arena_format(&report->arena, "0x%" PRIx64, address),
        .name = name_java(&report->arena, class),
    };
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
