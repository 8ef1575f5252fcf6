#include "runtimes/hotspot/probe.h"

#include "base/debug.h"
#include "names/dialect.h"
#include "runtimes/hotspot/object.h"
#include "runtimes/runtime.h"

enum { MOST_SLOTS = 512 };

static bool has_class(struct vm *vm, uint64_t object, const char *pattern)
{
    const struct java_class *class = object % VM_WORD ? NULL : object_class(vm, object);
    const char *dot = class ? strrchr(class->name, '.') : NULL;
    return dot && name_matches_any(dot + 1, WORDS(pattern));
}

/* An interpreted frame's arguments lie where its caller pushed them, so that frame is read too. */
static uint64_t find_in_frame(struct vm *vm, const struct stack *stack, size_t index,
                              const char *pattern)
{
    if (index + 1 >= stack->frames.count)
        return 0;
    const struct native_frame *frame = &stack->frames.items[index];
    uint64_t end = MIN(frame[1].end, frame->sp + (uint64_t)MOST_SLOTS * VM_WORD), found = 0;
    for (uint64_t slot = frame->sp; slot < end; slot += VM_WORD) {
        uint64_t object = target_u64(vm->target, slot);
        if (object == found || !has_class(vm, object, pattern))
            continue;
        if (found) {
            debug("test", "a frame is passed over: it holds more than one %s", pattern);
            return 0;
        }
        found = object;
    }
    return found;
}

bool java_probe(struct vm *vm, struct probe probe, struct buffer *out)
{
    if (probe.runner->language != LANGUAGE_JAVA)
        return false;
    const char *pattern = arena_slice(&vm->now.arena, probe.root);
    uint64_t object = 0;
    vector_for_each (attached, &probe.stack->attached)
        if (!object && runner_has_frame(probe.runner, &attached->frame))
            object = find_in_frame(vm, probe.stack, attached->native, pattern);
    for (const char *step; object && (step = probe_take_step(&probe, &vm->now.arena));)
        object = object_reference(vm, object, step);
    buffer_add(out, object_text(vm, object));
    return out->size > 0;
}
