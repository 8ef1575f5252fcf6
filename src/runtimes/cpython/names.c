#include "runtimes/cpython/names.h"

#include "runtimes/cpython/object.h"

enum {
    FRAMES_FOR_NAMES = 4,
    MOST_NAMES_AT_ONE_PLACE = 64, /* thousands of tasks may each wait there for their own event */
};

static const char *name_among(const cpython_bindings *bindings, uint64_t object)
{
    vector_for_each (binding, bindings)
        if (binding->value == object)
            return binding->name;
    return NULL;
}

/* A global or an attribute says more than a local, which may be some helper's parameter. */
static const char *name_in_frame(struct cpython *python, const struct cpython_frame *frame,
                                 uint64_t object, const char **local_name)
{
    AUTO_VECTOR cpython_bindings globals = cpython_dict_bindings(
        python, cpython_word(python, frame->address + python->at.frame_globals));
    const char *name = name_among(&globals, object);
    if (name)
        return name;

    AUTO_VECTOR cpython_bindings locals = cpython_locals(python, frame);
    vector_for_each (local, &locals) {
        AUTO_VECTOR cpython_bindings attributes = cpython_attributes(python, local->value);
        name = name_among(&attributes, object);
        if (name)
            return arena_format(&python->scratch, "%s.%s",
                                cpython_type_of(python, local->value)->name ?: local->name, name);
    }
    *local_name = *local_name ?: name_among(&locals, object);
    return NULL;
}

const char *cpython_name_object(struct cpython *python, const cpython_frames *frames, size_t first,
                                uint64_t object)
{
    const struct map_entry *known = map_find(&python->lock_names, object);
    if (known || first >= frames->count)
        return known ? known->pointer : NULL;
    const struct cpython_frame *caller = &frames->items[first];
    uint64_t place = caller->code->address + (uint64_t)caller->offset;
    if (map_insert(&python->names_by_place, place, NULL)->index++ >= MOST_NAMES_AT_ONE_PLACE)
        return NULL;

    const char *name = NULL, *local_name = NULL;
    for (size_t i = first; !name && i < frames->count && i < first + FRAMES_FOR_NAMES; i++)
        name = name_in_frame(python, &frames->items[i], object, &local_name);
    return map_insert(&python->lock_names, object, NULL)->pointer =
               arena_string(&python->workspace->report->arena, name ?: local_name);
}
