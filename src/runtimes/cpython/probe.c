#include "runtimes/cpython/probe.h"

#include "runtimes/cpython/object.h"
#include "runtimes/cpython/repr.h"

enum { MOST_DICTS = 8, MOST_ITEMS = 16 };

static uint64_t find_root(struct cpython *python, const cpython_frames *frames,
                          const struct probe *probe)
{
    const char *name = arena_slice(&python->scratch, probe->root);
    vector_for_each (frame, frames) {
        struct frame shown = {
            .language = LANGUAGE_PYTHON, .function = frame->code->name, .file = frame->code->file};
        if (!runner_has_frame(probe->runner, &shown))
            continue;
        uint64_t root = cpython_local(python, frame, name);
        if (root)
            return root;
    }
    return 0;
}

/* In a type, tp_dict follows tp_base. */
static bool add_class_attribute(struct cpython *python, uint64_t object, const char *name,
                                struct buffer *out)
{
    const struct cpython_type *type = cpython_type_of(python, object);
    uint64_t dict = cpython_word(python, type->address + python->at.type_base + sizeof dict);
    uint64_t value = cpython_bindings_take(cpython_dict_bindings(python, dict), name);
    const char *text = string_equals(name, "__name__") ? type->name : cpython_name(python, value);
    buffer_add(out, text);
    return text;
}

/* A list of dicts, as a ChainMap has: "route='alps', day=3". */
static void add_dicts(struct cpython *python, struct cpython_array dicts, struct buffer *out)
{
    for (uint64_t i = 0; i < MIN(dicts.count, MOST_DICTS); i++) {
        AUTO_VECTOR cpython_bindings items =
            cpython_dict_bindings(python, cpython_item(python, dicts, i));
        for (size_t j = 0; j < MIN(items.count, MOST_ITEMS); j++) {
            buffer_format(out, "%s%s=", out->size ? ", " : "", items.items[j].name);
            if (!cpython_repr(python, items.items[j].value, out))
                buffer_add(out, "…");
        }
    }
}

bool cpython_probe(struct cpython *python, const cpython_frames *frames, struct probe probe,
                   struct buffer *out)
{
    uint64_t object = find_root(python, frames, &probe);
    for (const char *step; object && (step = probe_take_step(&probe, &python->scratch));) {
        if (string_equals(step, "__class__"))
            return add_class_attribute(python, object, probe_take_step(&probe, &python->scratch),
                                       out);
        object = cpython_attribute(python, object, step);
    }
    buffer_add(out, cpython_name(python, object));
    add_dicts(python, cpython_items(python, object), out);
    return out->size > 0;
}
