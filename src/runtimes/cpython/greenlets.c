/*
 * Greenlets, on which gevent and eventlet are built. Nothing lists them but the cycle collector.
 * The machine's stack of a suspended one has been copied away, but its Python frames have not.
 */
#include "runtimes/cpython/containers.h"
#include "runtimes/cpython/object.h"
#include "runtimes/cpython/tasks.h"

/* From greenlet 2, a word of the object's body points to its state, which is a C++ object. */
enum { GREENLET_STATE = 2, STATE_WORDS = 24 };

/* The state begins with a table of virtual functions, which is in greenlet's library. */
static bool is_state(struct cpython *python, uint64_t state)
{
    const struct target_module *module =
        target_module_at(python->target, cpython_word(python, state));
    return module && string_starts_with(module->name, "_greenlet");
}

static uint64_t state_word(struct cpython *python, uint64_t greenlet, uint64_t index)
{
    return cpython_word(python,
                        cpython_body(python, greenlet, GREENLET_STATE) + index * CPYTHON_WORD);
}

/*
 * Nothing describes the state. But the first word in which any greenlet has a frame is where each
 * that is suspended has its innermost.
 */
static uint64_t find_frame_word(struct cpython *python, const address_list *greenlets)
{
    uint64_t first = STATE_WORDS;
    vector_for_each (greenlet, greenlets)
        for (uint64_t index = 0; index < first; index++)
            if (cpython_is(python, state_word(python, *greenlet, index), "frame"))
                first = index;
    return first;
}

static bool add_greenlet(struct cpython *python, struct cpython_tasks *tasks, uint64_t object,
                         uint64_t frame_word)
{
    uint64_t state = cpython_body(python, object, GREENLET_STATE);
    if (state && !is_state(python, state))
        return false;
    uint64_t innermost = state_word(python, object, frame_word);
    cpython_frames frames = {0};
    if (cpython_is(python, innermost, "frame"))
        cpython_read_callers(python, cpython_frame_of_object(python, innermost), &frames);
    if (frames.count == 0)
        return true;

    struct cpython_task *task = cpython_task_add(python, tasks, object);
    const char *name = cpython_name(python, cpython_attribute(python, object, "name"));
    task->name =
        arena_string(&python->workspace->report->arena, name ?: vector_last(&frames)->code->name);
    task->frames = frames;
    task->is_greenlet = true;
    return true;
}

void cpython_add_greenlets(struct cpython *python, const struct cpython_threads *threads,
                           struct cpython_tasks *tasks)
{
    vector_for_each (interpreter, &threads->interpreters) {
        if (!cpython_module(python, *interpreter, "greenlet"))
            continue;
        bool known = !python->free_threaded;
        AUTO_VECTOR address_list greenlets =
            known ? cpython_instances(python, *interpreter, "greenlet.greenlet")
                  : (address_list){0};
        uint64_t frame_word = find_frame_word(python, &greenlets);
        vector_for_each (greenlet, &greenlets)
            known &= add_greenlet(python, tasks, *greenlet, frame_word);
        if (!known)
            report_add_note(python->workspace->report,
                            "Greenlets are missing: this build keeps them in an unknown way.");
    }
}
