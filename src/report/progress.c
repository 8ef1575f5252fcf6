#include "report/progress.h"

#include "report/fields.h"
#include "report/report.h"

enum {
    WORKING_PERCENT = 5, /* of a CPU; the ticks of an idle event loop take less */
    /* Whoever polls gives the CPU away, and needs little of it to see that its wait is over. */
    ENOUGH_POLLING_MS = 20,
};

static const struct field movement_fields[] = {
    FIELD(movement, watched, FLAG, "It was watched, so a count that is left out is 0."),
    FIELD(movement, moved, FLAG, "A later look found it at another place, or not at all."),
    FIELD(movement, runnable, FLAG, "At the end, it had a CPU or wanted one."),
    FIELD(movement, cpu_ms, INTEGER, "The CPU time that it used, in milliseconds."),
    FIELD(movement, wakeups, INTEGER, "How often it went to sleep anew."),
    FIELD(movement, bytes, INTEGER, "How much it read and wrote."),
    FIELD(movement, page_faults, INTEGER, "How many pages it touched for the first time."),
};
const struct record movement_record = RECORD(movement);

static const struct field connection_fields[] = {
    FIELD(connection, key, TEXT, "Its socket, as a wait's key names it."),
    FIELD(connection, address, TEXT, "The far end.", .privacy = PRIVACY_FREE),
    FIELD(connection, inbound, FLAG, "This process accepted it, and owes the answer."),
    FIELD(connection, unaccepted, FLAG, "The far end has not accepted it."),
    FIELD(connection, local, FLAG, "The far end is on this host."),
    FIELD(connection, silent_ms, INTEGER, "The time since any data passed, in milliseconds."),
};
static const struct record connection_record = RECORD(connection);

static const struct field progress_fields[] = {
    FIELD(progress, observed_ms, INTEGER, "For how long it was watched, in milliseconds."),
    FIELD(progress, socket_bytes, INTEGER, "How much it sent and received by TCP meanwhile."),
    FIELD(progress, turnover, FLAG, "Connections or children came or went."),
    FIELD(progress, listening, FLAG, "It has a socket that takes connections."),
    FIELD(progress, handles_signals, FLAG, "It catches SIGTERM, SIGHUP, SIGUSR1 or SIGUSR2."),
    FIELD(progress, backlog, INTEGER, "How many connections waited to be accepted."),
    FIELD(progress, unanswered, RECORDS, "TCP connections on which an answer is due.",
          .record = &connection_record),
};
const struct record progress_record = RECORD(progress);

static bool always_ran(const struct thread *thread)
{
    return thread->samples.taken > 1 && thread->samples.running == thread->samples.taken;
}

enum motion thread_motion(const struct thread *thread)
{
    const struct movement *movement = &thread->movement;
    if (!movement->watched)
        return always_ran(thread) ? MOTION_SPINNING : MOTION_UNKNOWN;
    if (thread->task)
        return movement->moved ? MOTION_MOVED : MOTION_STILL;
    if (movement->bytes > 0)
        return MOTION_MOVED;
    if (always_ran(thread))
        return movement->cpu_ms >= ENOUGH_POLLING_MS ? MOTION_SPINNING : MOTION_UNKNOWN;
    if (thread->samples.cpu_percent >= WORKING_PERCENT)
        return MOTION_MOVED;

    bool was_running = thread->activity == ACTIVITY_RUNNING;
    if (movement->runnable && (was_running || movement->wakeups == 0))
        return MOTION_UNKNOWN;
    if (was_running)
        return MOTION_POLLING;
    if (movement->wakeups == 0 && !movement->moved)
        return MOTION_STILL;
    return thread->system_call.timed ? MOTION_POLLING : MOTION_MOVED;
}

size_t thread_changing_frames(const struct thread *thread)
{
    return thread->frames.count - MIN((size_t)thread->samples.steady_frames, thread->frames.count);
}

static bool spins_in_wait(const struct thread *thread)
{
    for (size_t i = thread_changing_frames(thread); i < thread->frames.count; i++) {
        const struct frame *frame = &thread->frames.items[i];
        if (frame->part == PART_WAITING || frame->part == PART_COMMUNICATION)
            return true;
        if (frame->role == ROLE_USER)
            break;
    }
    return false;
}

bool thread_stays_put(const struct thread *thread)
{
    switch (thread_motion(thread)) {
    case MOTION_UNKNOWN:
        return !thread->movement.watched && thread->activity != ACTIVITY_RUNNING &&
               thread->samples.running == 0;
    case MOTION_STILL:
        return true;
    case MOTION_POLLING:
        return !thread->movement.moved && thread->activity != ACTIVITY_RUNNING;
    case MOTION_SPINNING:
        return spins_in_wait(thread);
    default:
        return false;
    }
}

static bool runs_the_program(const struct report *report, const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (frame->role == ROLE_USER || frame->role == ROLE_LIBRARY || frame_is_managed(frame))
            return true;
    return thread->id == report->process.pid || thread->frames.count == 0;
}

bool process_makes_progress(const struct report *report)
{
    vector_for_each (thread, &report->threads) {
        if (!thread->pid && thread->movement.watched && !thread_stays_put(thread) &&
            thread_motion(thread) != MOTION_POLLING && runs_the_program(report, thread))
            return true;
    }
    return report->progress.socket_bytes > 0 || report->progress.turnover;
}

const struct connection *progress_find_connection(const struct progress *progress, const char *key)
{
    vector_for_each (connection, &progress->unanswered)
        if (key && string_equals(connection->key, key))
            return connection;
    return NULL;
}
