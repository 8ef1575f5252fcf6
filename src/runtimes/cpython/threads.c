#include "runtimes/cpython/threads.h"

#include "runtimes/cpython/object.h"
#include "target/libc.h"

enum {
    MOST_STATES = 1 << 20,
    STATUS_ACTIVE = 1 << 4, /* in PyThreadState._status */
};

/* Whether a node of a linked list is yet to be read; a list that loops ends at its repeat. */
static bool visit(struct map *seen, uint64_t node)
{
    bool is_new = false;
    if (node && seen->count < MOST_STATES)
        map_insert(seen, node, &is_new);
    return is_new;
}

/* The pthread_t is tried first since it is there in every version, and stays right in a fork. */
static const struct target_thread *match_thread(struct cpython *python,
                                                struct cpython_threads *threads, uint64_t state)
{
    const struct cpython_offsets *at = &python->at;
    uint64_t pthread = cpython_word(python, state + at->thread_pthread);
    const struct target_thread *thread = cpython_thread_by_ident(threads, pthread);
    if (thread || !at->thread_native_id)
        return thread;
    thread = target_thread_by_inner_id(python->target,
                                       (pid_t)cpython_word(python, state + at->thread_native_id));
    if (thread)
        map_insert(&threads->by_pthread, pthread, NULL)->pointer = (void *)thread;
    return thread;
}

static void read_thread_state(struct cpython *python, struct cpython_threads *threads,
                              uint64_t state)
{
    const struct target_thread *thread = match_thread(python, threads, state);
    if (!thread) {
        if (!threads->all_identified && !python->at.thread_native_id)
            report_add_note(python->workspace->report,
                            "Python frames are missing: before 3.11 they can be matched only with "
                            "threads that were stopped.");
        return;
    }
    struct map_entry *entry = map_insert(&threads->frames, (uint64_t)thread->id, NULL);
    if (!entry->pointer)
        entry->pointer = arena_new(&python->scratch, cpython_frames);
    if (!cpython_read_frames(python, state, entry->pointer))
        report_add_note(python->workspace->report,
                        "Some Python frames of thread %d are missing: their list is corrupt, half "
                        "written or too long.",
                        thread->id);
}

bool cpython_state_is_active(struct cpython *python, uint64_t state)
{
    return target_u32(python->target, state + python->at.thread_status) & STATUS_ACTIVE;
}

/* `last_holder` is written after `locked`, so alone it may name the previous holder. */
static uint64_t gil_holder(struct cpython *python, uint64_t gil)
{
    const struct cpython_offsets *at = &python->at;
    if (target_u32(python->target, gil + at->gil_locked) != 1)
        return 0;
    uint64_t state = cpython_word(python, gil + at->gil_holder);
    bool current =
        at->thread_status
            ? cpython_state_is_active(python, state)
            : cpython_word(python, python->runtime + at->runtime_current_thread) == state;
    return state && current ? cpython_word(python, state + at->thread_pthread) : 0;
}

static void read_gil(struct cpython *python, struct cpython_threads *threads, uint64_t interpreter)
{
    const struct cpython_offsets *at = &python->at;
    uint64_t gil = at->runtime_gil ? python->runtime + at->runtime_gil
                                   : cpython_word(python, interpreter + at->interpreter_gil);
    vector_for_each (known, &threads->gils)
        if (known->address == gil)
            return;
    if (gil)
        *vector_push(NULL, &threads->gils) = (struct cpython_gil){gil, gil_holder(python, gil)};
}

/* That a state points back at its interpreter is the proof that the layout fits. */
static bool read_interpreter(struct cpython *python, struct cpython_threads *threads,
                             uint64_t interpreter, struct map *seen)
{
    const struct cpython_offsets *at = &python->at;
    uint64_t state;
    if (!target_read(python->target, interpreter + at->interpreter_threads, &state, sizeof state))
        return false;
    for (; visit(seen, state); state = cpython_word(python, state + at->thread_next)) {
        if (cpython_word(python, state + at->thread_interpreter) != interpreter)
            return false;
        vector_append(NULL, &threads->states, state);
        read_thread_state(python, threads, state);
    }
    vector_append(NULL, &threads->interpreters, interpreter);
    read_gil(python, threads, interpreter);
    return state == 0;
}

void cpython_threads_read(struct cpython *python, struct cpython_threads *threads)
{
    threads->target = python->target;
    threads->all_identified = target_knows_every_pthread(python->target);
    AUTO_MAP struct map seen = {0};
    uint64_t interpreter = cpython_word(python, python->runtime + python->at.runtime_interpreters);
    while (visit(&seen, interpreter) && read_interpreter(python, threads, interpreter, &seen))
        interpreter = cpython_word(python, interpreter + python->at.interpreter_next);
    if (interpreter)
        report_add_note(python->workspace->report,
                        "Python frames may be missing: CPython's list of threads is corrupt, or "
                        "this build lays it out in an unknown way.");
}

void cpython_threads_free(struct cpython_threads *threads)
{
    map_free(&threads->frames);
    map_free(&threads->by_pthread);
    vector_free(&threads->gils);
    vector_free(&threads->interpreters);
    vector_free(&threads->states);
}

const cpython_frames *cpython_frames_of(const struct cpython_threads *threads,
                                        const struct target_thread *thread)
{
    static const cpython_frames none;
    const struct map_entry *entry = map_find(&threads->frames, (uint64_t)thread->id);
    return entry ? entry->pointer : &none;
}

const struct target_thread *cpython_thread_by_ident(const struct cpython_threads *threads,
                                                    uint64_t ident)
{
    const struct map_entry *entry = map_find(&threads->by_pthread, ident);
    return entry ? entry->pointer : target_thread_by_pointer(threads->target, ident);
}

uint64_t cpython_thread_object(struct cpython *python, const cpython_frames *frames)
{
    const struct cpython_frame *outermost = vector_last(frames);
    return outermost && cpython_frame_is(outermost, "threading.py", "_bootstrap")
               ? cpython_self(python, outermost)
               : 0;
}

const char *cpython_thread_name(struct cpython *python, uint64_t object)
{
    return arena_string(&python->workspace->report->arena,
                        cpython_name(python, cpython_attribute(python, object, "_name")));
}

bool cpython_thread_is_daemon(struct cpython *python, uint64_t object)
{
    uint64_t daemonic;
    bool negative;
    return cpython_integer(python, cpython_attribute(python, object, "_daemonic"), &daemonic,
                           &negative) &&
           daemonic;
}
