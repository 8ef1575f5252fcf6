/*
 * `jcmd PID Thread.dump_to_file -format=json`, the only dump that lists virtual threads. States and
 * locks are in it from JDK 25 on, where a lock is named "java.lang.Object@5b1f0c9e".
 */
#include "logs/format.h"
#include "logs/formats/java.h"
#include "logs/parse/document.h"
#include "logs/parse/pattern.h"
#include "logs/parse/stack.h"
#include "logs/parse/timestamp.h"

static const char *opens(struct slice line)
{
    return pattern_locate(line, WORDS("\"threadDump\"%_:%_{"));
}

/* The identity hash stands for the address. Threads are dumped one by one, while the others run. */
static bool read_lock(struct report *report, struct slice object, bool is_monitor,
                      struct lock *lock)
{
    struct match match;
    if (!pattern_match(object, "%S@%x%$", &match) || java_is_idle_parker(match.text[0]))
        return false;
    *lock = java_lock(report, is_monitor, match.number[1], match.text[0]);
    lock->basis = BASIS_INFERRED;
    return true;
}

static void read_locks(struct report *report, struct thread *thread, const json_t *entry)
{
    const json_t *blocker = json_object_get(entry, "parkBlocker");
    if (!read_lock(report, document_text(entry, "blockedOn"), true, &thread->waits_for) &&
        read_lock(report, document_text(blocker, "object"), false, &thread->waits_for)) {
        thread->waits_for.owner.id = (int64_t)document_number(blocker, "owner").value;
        thread->waits_for.timed = string_starts_with(thread->state, "TIMED");
    }
    json_t *frame, *object;
    size_t depth, index;
    json_array_foreach (json_object_get(entry, "monitorsOwned"), depth, frame) {
        json_array_foreach (json_object_get(frame, "locks"), index, object) {
            struct slice name = slice_of(json_string_value(object));
            struct lock lock;
            if (!slice_equals(name, document_text(entry, "waitingOn")) &&
                read_lock(report, name, true, &lock))
                java_hold(report, thread, lock);
        }
    }
}

static void read_thread(struct report *report, const json_t *entry)
{
    struct thread *thread = log_add_thread(report);
    thread->id = (int64_t)document_number(entry, "tid").value;
    thread->name = report_text(report, document_text(entry, "name"));
    java_set_state(thread, report_text(report, document_text(entry, "state")));
    json_t *frame;
    size_t index;
    json_array_foreach (json_object_get(entry, "stack"), index, frame)
        java_read_call(report, thread, slice_of(json_string_value(frame)));
    const struct frame *outermost = vector_last(&thread->frames);
    thread->task =
        json_is_true(json_object_get(entry, "virtual")) ||
        (outermost && string_starts_with(outermost->function, "java.lang.VirtualThread"));
    read_locks(report, thread, entry);
}

static bool parse(struct log_reader *reader, const struct log_line *opening, struct report *report)
{
    json_auto_t *root = document_read(reader, "{", opening->text, report);
    const json_t *dump = json_object_get(root, "threadDump");
    report->kind = KIND_DUMP;
    report->process.pid = (int64_t)document_number(dump, "processId").value;
    report->time = timestamp_read(&report->arena, document_text(dump, "time"));
    report_add_runtime(report, "hotspot", document_text(dump, "runtimeVersion"));

    json_t *container, *entry;
    size_t outer, inner;
    json_array_foreach (json_object_get(dump, "threadContainers"), outer, container)
        json_array_foreach (json_object_get(container, "threads"), inner, entry)
            read_thread(report, entry);
    return report->threads.count > 0;
}

const struct log_format jcmd_json_format = {
    .name = "jstack",
    .markers = WORDS("threadDump"),
    .opens = opens,
    .parse = parse,
    .from_outside = true,
    .patience = 2,
};
