#include "capture/progress/observation.h"

#include "base/clock.h"
#include "base/debug.h"
#include "base/memory.h"
#include "capture/progress/counters.h"
#include "capture/progress/samples.h"
#include "capture/progress/traffic.h"
#include "capture/state.h"
#include "cpu/fault.h"
#include "names/roles.h"
#include "symbols/naming/naming.h"

#include <inttypes.h>

enum { PEER_LIMIT = 256 };

/* It has the same index as the report's thread. */
struct watched_thread {
    struct thread_counters before;
    int64_t caused_sleeps; /* by inquest's own stops */
    look_list looks;
};

struct watched_peer {
    struct family_counters before;
    bool working;
};

struct observation {
    struct capture *first;
    struct report *report;
    int64_t start_ms;
    struct watched_thread *threads;
    struct map indexes;         /* from a thread's id */
    struct map peers;           /* from a pid to a struct watched_peer */
    uint64_t children, sockets; /* hashes */
    struct traffic traffic;

    /* Runtimes write into the report of their capture, so later looks have one of their own. */
    struct capture *later;
    struct report *scratch;
    VECTOR(struct thread) looks;
    bool revisited;
    struct arena arena;
};

static struct thread_counters count_thread(const struct observation *observation, size_t index)
{
    return counters_of_thread(observation->first->target->pid,
                              observation->first->seen.items[index].id);
}

static void watch_peers(struct observation *observation, const peer_list *peers)
{
    vector_for_each (peer, peers) {
        if (observation->peers.count == PEER_LIMIT)
            return;
        struct map_entry *entry = map_insert(&observation->peers, (uint64_t)peer->pid, NULL);
        if (entry->pointer)
            continue;
        struct watched_peer *watched = arena_new(&observation->arena, struct watched_peer);
        watched->before = counters_of_family((pid_t)peer->pid);
        entry->pointer = watched;
    }
}

struct observation *observation_begin(struct capture *capture)
{
    struct observation *observation = heap_new(struct observation);
    *observation = (struct observation){.first = capture, .report = capture->report};
    observation->threads =
        arena_array(&observation->arena, capture->seen.count, sizeof *observation->threads);
    observation->children = counters_of_children(capture->target->pid);
    observation->sockets = traffic_hash_sockets(capture->target->proc_id);
    observation->traffic = traffic_read(capture->target->proc_id);
    observation->start_ms = clock_monotonic_ms();
    for (size_t i = 0; i < capture->seen.count; i++) {
        const struct thread *thread = &capture->report->threads.items[i];
        struct watched_thread *watched = &observation->threads[i];
        map_insert(&observation->indexes, (uint64_t)thread->id, NULL)->index = i;
        watched->before = count_thread(observation, i);
        /* After the snapshot, it may have had no CPU yet on which to go back into its call. */
        watched->caused_sleeps = watched->before.runnable && thread->activity != ACTIVITY_RUNNING;
    }
    vector_for_each (thread, &capture->report->threads)
        watch_peers(observation, &thread->system_call.peers);
    return observation;
}

static number_list list_threads(struct observation *observation,
                                bool (*wanted)(const struct thread *))
{
    number_list ids = {0};
    for (size_t i = 0; i < observation->first->seen.count; i++) {
        const struct thread *thread = &observation->report->threads.items[i];
        if (thread->frames.count > 0 && wanted(thread))
            vector_append(&observation->arena, &ids, (int)thread->id);
    }
    return ids;
}

static bool is_busy(const struct thread *thread)
{
    return thread->activity == ACTIVITY_RUNNING || thread->waits_for.class == WAIT_INTERPRETER;
}

number_list observation_list_busy(struct observation *observation)
{
    return list_threads(observation, is_busy);
}

static void look(struct observation *observation, bool with_tasks)
{
    const struct capture *first = observation->first;
    if (!observation->later) {
        observation->scratch = report_new(KIND_DUMP, "live");
        observation->later = capture_prepare(first->target, observation->scratch, &first->options);
    }
    capture_look(observation->later, with_tasks);
    vector_for_each (thread, &observation->scratch->threads)
        vector_append(&observation->arena, &observation->looks, *thread);
    observation->scratch->threads.count = 0;
}

/*
 * A handler that returns from a fault runs the same instruction again, for ever. It shows as a
 * thread that stays on one native instruction, which goes through a null pointer.
 */
static void record_endless_fault(struct capture *capture, const struct registers *first,
                                 const struct registers *later)
{
    uint64_t pc = registers_pc(later);
    const struct target_module *module = target_module_at(capture->target, pc);
    struct instruction instruction;
    uint8_t code[INSTRUCTION_LIMIT];
    if (pc == registers_pc(first) && module && !module->generated &&
        !capture->report->signal.name &&
        target_instruction(capture->target, later, 0, code, &instruction) &&
        (instruction.access == ACCESS_READ || instruction.access == ACCESS_WRITE) &&
        instruction.has_address && instruction.address < NULL_PAGE_END)
        fault_describe(capture->report, &instruction, code, later);
}

void observation_sample(struct observation *observation)
{
    struct capture *first = observation->first;
    look(observation, false);
    observation->report->progress.turnover |=
        traffic_hash_sockets(first->target->proc_id) != observation->sockets;
    vector_for_each (thread, &first->target->threads) {
        const struct map_entry *entry = map_find(&observation->indexes, (uint64_t)thread->id);
        if (!entry)
            continue;
        observation->threads[entry->index].caused_sleeps += thread->running ? 1 : 2;
        record_endless_fault(first, &first->seen.items[entry->index].registers, &thread->registers);
    }
}

bool observation_is_starved(const struct observation *observation)
{
    for (size_t i = 0; i < observation->first->seen.count; i++) {
        const struct watched_thread *watched = &observation->threads[i];
        if (observation->report->threads.items[i].activity != ACTIVITY_RUNNING)
            continue;
        struct thread_counters now = count_thread(observation, i);
        if (now.runnable && now.bytes == watched->before.bytes &&
            now.sleeps - watched->before.sleeps <= watched->caused_sleeps &&
            now.cpu_ms - watched->before.cpu_ms < ENOUGH_CPU_MS)
            return true;
    }
    return false;
}

static void record_movement(const struct watched_thread *watched, struct thread_counters after,
                            int64_t elapsed_ms, struct thread *thread)
{
    const struct thread_counters *before = &watched->before;
    thread->movement = (struct movement){.watched = true, .moved = true};
    if (!before->alive || !after.alive)
        return;
    thread->movement = (struct movement){
        .watched = true,
        .runnable = after.runnable,
        .cpu_ms = after.cpu_ms - before->cpu_ms,
        .wakeups = MAX(after.sleeps - before->sleeps - watched->caused_sleeps, 0),
        .bytes = after.bytes - before->bytes,
        .page_faults = after.page_faults - before->page_faults,
    };
    thread->samples.cpu_percent = MIN(thread->movement.cpu_ms * 100 / elapsed_ms, 100);
}

static void record_peers(struct observation *observation, int64_t elapsed_ms)
{
    map_for_each (entry, &observation->peers) {
        struct watched_peer *watched = entry->pointer;
        struct family_counters after = counters_of_family((pid_t)entry->number);
        watched->working = family_has_worked(&watched->before, &after, elapsed_ms);
    }
    vector_for_each (thread, &observation->report->threads) {
        vector_for_each (peer, &thread->system_call.peers) {
            const struct map_entry *entry = map_find(&observation->peers, (uint64_t)peer->pid);
            peer->working = entry && ((struct watched_peer *)entry->pointer)->working;
        }
    }
}

void observation_count(struct observation *observation)
{
    struct report *report = observation->report;
    const struct target *target = observation->first->target;
    int64_t elapsed_ms = MAX(clock_monotonic_ms() - observation->start_ms, 1);
    report->progress.observed_ms = elapsed_ms;
    report->progress.handles_signals = process_handles_signals(target->pid);
    for (size_t i = 0; i < observation->first->seen.count; i++)
        record_movement(&observation->threads[i], count_thread(observation, i), elapsed_ms,
                        &report->threads.items[i]);
    record_peers(observation, elapsed_ms);

    report->progress.turnover |= counters_of_children(target->pid) != observation->children;
    AUTO(traffic_free) struct traffic after = traffic_read(target->proc_id);
    traffic_record(&observation->traffic, &after, report);
}

/* An event loop's ticks are no wait of anyone's, and a stop would start its timeout again. */
static bool is_restless(const struct thread *thread)
{
    return thread_motion(thread) == MOTION_POLLING && !is_busy(thread) &&
           thread->system_call.wait.class != WAIT_POLL &&
           (thread->waits_for.kind || thread_user_frame(thread));
}

number_list observation_list_restless(struct observation *observation)
{
    return list_threads(observation, is_restless);
}

bool observation_has_tasks(const struct observation *observation)
{
    vector_for_each (thread, &observation->report->threads)
        if (thread->task)
            return true;
    return false;
}

void observation_revisit(struct observation *observation)
{
    observation->revisited = observation_has_tasks(observation);
    look(observation, observation->revisited);
}

static void name_looks(struct observation *observation)
{
    struct report *scratch = observation->scratch;
    const struct report *report = observation->report;
    vector_for_each (look, &observation->looks)
        *report_add_thread(scratch) = *look;
    scratch->process = report->process;
    scratch->modules = report->modules;
    scratch->packages = report->packages;
    symbols_name_frames(scratch, observation->first->target->files,
                        observation->first->options.full);
    report_classify(scratch);
}

static void compare_tasks(struct observation *observation)
{
    vector_for_each (task, &observation->report->threads) {
        if (!task->task)
            continue;
        const struct map_entry *first = map_find(&observation->first->places, (uint64_t)task->id);
        const struct map_entry *later = map_find(&observation->later->places, (uint64_t)task->id);
        task->movement.watched = true;
        task->movement.moved = !first || !later || first->index != later->index;
    }
}

static void compare_threads(struct observation *observation)
{
    vector_for_each (look, &observation->scratch->threads) {
        const struct map_entry *entry = map_find(&observation->indexes, (uint64_t)look->id);
        if (entry && look->frames.count > 0)
            vector_append(&observation->arena, &observation->threads[entry->index].looks, look);
    }
    for (size_t i = 0; i < observation->first->seen.count; i++) {
        struct thread *thread = &observation->report->threads.items[i];
        const look_list *looks = &observation->threads[i].looks;
        if (looks->count == 0 || (!is_busy(thread) && !is_restless(thread)))
            continue;
        if (is_busy(thread))
            samples_compare(thread, looks);
        thread->movement.moved |= !samples_show_same_place(thread, *vector_last(looks));
        debug("progress",
              "thread %" PRId64 " used %" PRId64 " ms of CPU, moved %" PRId64 " bytes, and is %s",
              thread->id, thread->movement.cpu_ms, thread->movement.bytes,
              thread->movement.moved ? "elsewhere" : "where it was");
    }
}

void observation_end(struct observation *observation)
{
    if (observation->later) {
        name_looks(observation);
        compare_threads(observation);
        if (observation->revisited)
            compare_tasks(observation);
        capture_free(observation->later);
        report_free(observation->scratch);
    }
    traffic_free(&observation->traffic);
    map_free(&observation->indexes);
    map_free(&observation->peers);
    arena_free(&observation->arena);
    free(observation);
}
