#include "runtimes/cpython/crash.h"

#include "base/debug.h"
#include "runtimes/cpython/object.h"

enum {
    FRAMES_FOR_VARIABLES = 3,
    MOST_CALLEES = 8,
    POOL_SIZE = 16 * KIB,
    OLD_POOL_SIZE = 4 * KIB,
};

static bool belongs_to(struct cpython *python, const struct cpython_threads *threads,
                       uint64_t state, const struct target_thread *thread)
{
    return cpython_thread_by_ident(
               threads, cpython_word(python, state + python->at.thread_pthread)) == thread;
}

/* From 3.12 a state says so itself, which serves builds without a GIL too. */
static bool has_active_state(struct cpython *python, const struct cpython_threads *threads,
                             const struct target_thread *thread)
{
    vector_for_each (state, &threads->states)
        if (cpython_state_is_active(python, *state) && belongs_to(python, threads, *state, thread))
            return true;
    return false;
}

enum clearance cpython_clearance(struct cpython *python, const struct cpython_threads *threads,
                                 const struct target_thread *thread)
{
    if (!cpython_word(python, python->runtime + python->at.runtime_interpreters))
        return CLEARANCE_STOPPED;
    if (!map_find(&threads->frames, (uint64_t)thread->id))
        return threads->all_identified ? CLEARANCE_FOREIGN : CLEARANCE_UNKNOWN;
    if (python->at.thread_status)
        return has_active_state(python, threads, thread) ? CLEARANCE_FULL : CLEARANCE_UNLOCKED;
    vector_for_each (gil, &threads->gils)
        if (cpython_thread_by_ident(threads, gil->holder) == thread)
            return CLEARANCE_FULL;
    return CLEARANCE_UNLOCKED;
}

/* A pool of pymalloc begins with a count and its first free block, and each links to the next. */
static bool is_on_free_list(struct cpython *python, uint64_t object)
{
    uint64_t size = python->minor >= 10 ? POOL_SIZE : OLD_POOL_SIZE, pool = object & -size;
    uint64_t block = cpython_word(python, pool + CPYTHON_WORD);
    for (uint64_t left = size / CPYTHON_WORD; left && block - pool < size && block != object;
         left--)
        block = cpython_word(python, block);
    return block == object;
}

/* The link lies where the count was, and later increments and decrements move it a little. */
static bool is_freed(struct cpython *python, uint64_t object)
{
    uint64_t count = cpython_word(python, object);
    return !python->free_threaded && cpython_type_of(python, object)->name &&
           (count == 0 || count / POOL_SIZE == object / POOL_SIZE ||
            (!target_module_at(python->target, object) && is_on_free_list(python, object)));
}

static void find_freed_object(struct cpython *python, const cpython_frames *frames,
                              struct report *report)
{
    for (size_t i = 0; i < frames->count && i < FRAMES_FOR_VARIABLES; i++) {
        AUTO_VECTOR cpython_bindings locals = cpython_locals(python, &frames->items[i]);
        vector_for_each (local, &locals) {
            if (!is_freed(python, local->value))
                continue;
            debug("boundary", "the variable %s holds an object without references", local->name);
            report->boundary.freed_object = (struct kept_pointer){
                .value = KNOWN(local->value),
                .variable = arena_string(&report->arena, local->name),
                .holds = arena_string(&report->arena, cpython_type_of(python, local->value)->name),
                .freed = true,
            };
            return;
        }
    }
}

/* Once its memory is in other use, the fault is on what stands where its type was. */
static void find_uncounted_reference(struct cpython *python, const struct crash *crash)
{
    struct number pointer = crash->report->fault.base_value;
    AUTO_VECTOR kept_words words = crash_kept_words(crash);
    vector_for_each (word, &words) {
        uint64_t type = cpython_word(python, word->value + python->at.object_type);
        bool is_reused = type && pointer.known && pointer.value == type &&
                         !cpython_type_of(python, word->value)->name;
        if (target_module_at(python->target, word->value) ||
            word->value % (2 * (uint64_t)CPYTHON_WORD) || !crash_involves(crash, word->value) ||
            !(word->on_heap ? is_reused : is_reused || is_freed(python, word->value)))
            continue;
        debug("boundary", "an extension keeps a pointer to an object that has been freed");
        crash->report->boundary.dead_reference = crash_kept_pointer(crash, word, LAPSE_UNCOUNTED);
        return;
    }
}

/*
 * It follows the tracing functions in a thread's state, long before the exception that is being
 * handled. Until 3.12 it is a type and a value, which may be only the message yet.
 */
static void find_pending_exception(struct cpython *python, uint64_t state, struct report *report)
{
    enum { FIRST_PLACE = 88, LAST_TYPE_PLACE = 96, LAST_OBJECT_PLACE = 144 };
    bool is_pair = python->minor < 12;
    for (uint64_t at = FIRST_PLACE; at <= (is_pair ? LAST_TYPE_PLACE : LAST_OBJECT_PLACE);
         at += CPYTHON_WORD) {
        uint64_t word = cpython_word(python, state + at);
        const struct cpython_type *type =
            is_pair ? cpython_type_at(python, word) : cpython_type_of(python, word);
        if (!(type->flags & CPYTHON_EXCEPTION))
            continue;
        uint64_t value = is_pair ? cpython_word(python, state + at + CPYTHON_WORD) : word;
        if (cpython_type_of(python, value)->flags & CPYTHON_EXCEPTION)
            value = cpython_item(python, cpython_items(python, cpython_body(python, value, 1)), 0);
        report->boundary.pending_exception = arena_string(&report->arena, type->name);
        report->boundary.pending_message =
            arena_string(&report->arena, cpython_name(python, value));
        return;
    }
}

/* A built-in function begins with its PyMethodDef: a name, and then the code. */
static void add_callee(struct cpython *python, const char *owner,
                       const struct cpython_binding *binding, struct report *report)
{
    if (!cpython_is(python, binding->value, "builtin_function_or_method"))
        return;
    uint64_t definition = cpython_word(python, binding->value + python->at.object_body);
    const struct target_module *module =
        target_module_at(python->target, cpython_word(python, definition + CPYTHON_WORD));
    if (!module_is_application(module) || report->boundary.callees.count == MOST_CALLEES)
        return;
    *vector_push(&report->arena, &report->boundary.callees) = (struct native_callee){
        .name =
            arena_format(&report->arena, "%s%s%s", owner ?: "", owner ? "." : "", binding->name),
        .module = arena_string(&report->arena, module->path),
    };
}

static bool calls(struct cpython *python, const char *line, const char *owner, const char *name)
{
    return string_contains(
        line, arena_format(&python->scratch, "%s%s%s(", owner ?: "", owner ? "." : "", name));
}

/* A module begins with its dict. */
static void add_callees_among(struct cpython *python, const cpython_bindings *bindings,
                              const char *line, struct report *report)
{
    vector_for_each (binding, bindings) {
        if (!string_contains(line, binding->name))
            continue;
        if (calls(python, line, NULL, binding->name))
            add_callee(python, NULL, binding, report);
        if (!cpython_is(python, binding->value, "module"))
            continue;
        AUTO_VECTOR cpython_bindings members = cpython_dict_bindings(
            python, cpython_word(python, binding->value + python->at.object_body));
        vector_for_each (member, &members)
            if (calls(python, line, binding->name, member->name))
                add_callee(python, binding->name, member, report);
    }
}

static void find_callees(struct cpython *python, const struct cpython_frame *frame,
                         struct report *report)
{
    const char *line = NULL;
    vector_for_each (named, &report_failing_thread(report)->frames)
        if (!line && named->language == LANGUAGE_PYTHON)
            line = named->source_line ?: "";
    AUTO_VECTOR cpython_bindings locals = cpython_locals(python, frame);
    AUTO_VECTOR cpython_bindings globals = cpython_dict_bindings(
        python, cpython_word(python, frame->address + python->at.frame_globals));
    add_callees_among(python, &locals, line, report);
    add_callees_among(python, &globals, line, report);
}

void cpython_examine_crash(struct cpython *python, const struct cpython_threads *threads,
                           const struct crash *crash)
{
    struct report *report = crash->report;
    const cpython_frames *frames = cpython_frames_of(threads, crash->stack->thread);
    find_freed_object(python, frames, report);
    if (crash_is_in_call_of(crash, python->module))
        find_uncounted_reference(python, crash);
    vector_for_each (state, &threads->states)
        if (belongs_to(python, threads, *state, crash->stack->thread) &&
            crash_application_frame(crash))
            find_pending_exception(python, *state, report);
    if (frames->count > 0 && report->messages.count > 0 && report_failing_thread(report))
        find_callees(python, frames->items, report);
}
