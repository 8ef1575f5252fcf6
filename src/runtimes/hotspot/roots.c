#include "runtimes/hotspot/roots.h"

#include "runtimes/hotspot/chunk.h"
#include "runtimes/hotspot/object.h"
#include "runtimes/hotspot/virtual.h"

enum {
    STACK_LIMIT = 64 * KIB,
    CHUNK_LIMIT = 8,
    NAME_LIMIT = 256,   /* for one stop; thousands of threads may each have a future */
    SEARCH_LIMIT = 256, /* objects, from one start */
};

/* In the heap, and in compiled frames, a reference may be compressed. */
static void add_range(struct vm *vm, uint64_t start, uint64_t end, address_list *roots)
{
    for (uint64_t slot = start; slot < MIN(end, start + STACK_LIMIT); slot += VM_WORD) {
        uint64_t readings[] = {vm_word(vm, slot, 0), object_referenced_at(vm, slot)};
        array_for_each (object, readings) {
            if (*object % VM_WORD == 0 && object_class(vm, *object)) {
                vector_append(NULL, roots, *object);
                break;
            }
        }
    }
}

address_list thread_roots(struct vm *vm, uint64_t thread)
{
    address_list roots = {0};
    const struct java_thread *platform =
        java_thread_of_object(vm, object_reference(vm, thread, "carrierThread") ?: thread);
    uint64_t anchor = platform ? platform->address + vm->layout.thread.anchor.value : 0;
    if (platform) {
        uint64_t sp = vm_field(vm, anchor, vm->layout.anchor.sp) ?: platform->sp;
        add_range(vm, sp - sp % VM_WORD, platform->stack_end, &roots);
    }
    uint64_t chunk = chunk_innermost(vm, thread);
    for (int i = 0; chunk && i < CHUNK_LIMIT; i++) {
        uint64_t start = object_end(vm, chunk);
        add_range(vm, start + (uint64_t)object_int(vm, chunk, "sp") * VM_WORD,
                  start + (uint64_t)object_int(vm, chunk, "size") * VM_WORD, &roots);
        chunk = object_reference(vm, chunk, "parent");
    }
    return roots;
}

static void add_references(struct vm *vm, uint64_t object, address_list *found)
{
    struct java_class *class = object_class(vm, object);
    if (!class)
        return;
    const java_field_list *fields = java_class_fields(vm, class);
    vector_for_each (field, fields) {
        if (!field->is_reference || field->is_static)
            continue;
        uint64_t value = object_referenced_at(vm, object + field->offset);
        if (value)
            vector_append(NULL, found, value);
    }
}

bool object_leads_to(struct vm *vm, uint64_t from, uint64_t to, int steps)
{
    AUTO_VECTOR address_list found = {0};
    vector_append(NULL, &found, from);
    size_t next = 0;
    for (int step = 0; step < steps; step++)
        for (size_t end = MIN(found.count, SEARCH_LIMIT); next < end; next++)
            add_references(vm, found.items[next], &found);
    vector_for_each (object, &found)
        if (*object == to)
            return true;
    return false;
}

bool is_name_of_jdk(const char *name)
{
    return string_starts_with_any(name, "java.", "jdk.", "sun.");
}

/* A class's static fields are in its mirror. */
static const char *name_in(struct vm *vm, uint64_t root, uint64_t object)
{
    struct java_class *mirrored = object_mirrored_class(vm, root);
    struct java_class *class = mirrored ?: object_class(vm, root);
    if (!class || is_name_of_jdk(class->name) || string_contains(class->name, "$$Lambda"))
        return NULL;
    const java_field_list *fields = java_class_fields(vm, class);
    vector_for_each (field, fields) {
        if (!field->is_reference || field->is_static != (mirrored != NULL))
            continue;
        uint64_t value = object_referenced_at(vm, root + field->offset);
        const struct java_class *type = object_class(vm, value);
        if (type && object_leads_to(vm, value, object, is_name_of_jdk(type->name) ? 1 : 0))
            return arena_format(&vm->report->arena, "%s.%s", java_class_short_name(class),
                                field->name);
    }
    return NULL;
}

/* An interpreted frame refers to its class's mirror, but not in JDK 8; a compiled one does not. */
static void add_mirrors(struct vm *vm, const frame_list *frames, address_list *roots)
{
    vector_for_each (frame, frames) {
        const struct java_class *class = java_class_of_frame(vm, frame);
        if (class)
            vector_append(NULL, roots, class_mirror(vm, class));
    }
}

const char *name_from_roots(struct vm *vm, uint64_t thread, const frame_list *frames,
                            uint64_t object)
{
    const struct map_entry *known = map_find(&vm->now.names, object);
    if (known || vm->now.names.count >= NAME_LIMIT)
        return known ? known->pointer : NULL;
    const char *name = NULL;
    AUTO_VECTOR address_list roots = thread_roots(vm, thread);
    add_mirrors(vm, frames, &roots);
    vector_for_each (root, &roots)
        name = name ?: name_in(vm, *root, object);
    map_insert(&vm->now.names, object, NULL)->pointer = (void *)name;
    return name;
}
