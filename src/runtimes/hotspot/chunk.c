#include "runtimes/hotspot/chunk.h"

#include "runtimes/hotspot/object.h"

enum {
    CHUNK_LIMIT = 1024,
    FRAME_LIMIT = 1 << 16,
    LINK_BYTES = 2 * VM_WORD, /* the saved fp and the return address */
};

/* In a chunk, which may move, a pointer into the stack is a count of words from some base. */
static uint64_t relative(const struct vm *vm, uint64_t base, int64_t slot)
{
    return base + vm_word(vm, base, slot) * VM_WORD;
}

static uint64_t word_count(struct vm *vm, uint64_t chunk, const char *field)
{
    return (uint64_t)object_int(vm, chunk, field) * VM_WORD;
}

static void read_chunk(struct vm *vm, uint64_t chunk, java_frame_list *frames)
{
    uint64_t start = object_end(vm, chunk);
    uint64_t bottom = word_count(vm, chunk, "bottom")
                          ?: word_count(vm, chunk, "size") - word_count(vm, chunk, "argsize");
    uint64_t link = start + word_count(vm, chunk, "sp") - LINK_BYTES, end = start + bottom;
    uint64_t sp = link + LINK_BYTES;
    while (sp + LINK_BYTES < end && frames->count < FRAME_LIMIT) {
        struct java_frame frame =
            java_frame_make(vm, vm_word(vm, link, 1), sp, relative(vm, link, 0));
        if (!java_frame_is_sound(vm, &frame))
            return;
        vector_append(NULL, frames, frame);
        if (frame.blob->kind == BLOB_INTERPRETER) {
            if (relative(vm, frame.fp, vm->port->locals_slot) + VM_WORD >= end)
                return;
            link = frame.fp;
            sp = relative(vm, frame.fp, SLOT_CALLER_SP);
        } else {
            sp += frame.blob->frame_size;
            link = sp - LINK_BYTES;
        }
        if (sp <= frame.sp)
            return;
    }
}

/* A VirtualThread's field hides the one in which any Thread has the continuation that it carries.
 */
uint64_t chunk_innermost(struct vm *vm, uint64_t thread)
{
    struct java_class *class = object_class(vm, thread);
    if (!class)
        return 0;
    const java_field_list *fields = java_class_fields(vm, class);
    vector_for_each (field, fields)
        if (string_equals(field->name, "cont"))
            return object_reference(vm, object_referenced_at(vm, thread + field->offset), "tail");
    return 0;
}

java_frame_list chunk_frames(struct vm *vm, uint64_t thread)
{
    java_frame_list frames = {0};
    uint64_t chunk = chunk_innermost(vm, thread);
    for (int i = 0; chunk && i < CHUNK_LIMIT; i++) {
        read_chunk(vm, chunk, &frames);
        chunk = object_reference(vm, chunk, "parent");
    }
    return frames;
}

/*
 * The carrier's lock stack moves to the unused start of the chunk. Each object has a word, in which
 * a collection may have compressed it.
 */
bool chunk_has_locked(struct vm *vm, uint64_t thread, uint64_t object)
{
    uint64_t chunk = chunk_innermost(vm, thread), slot = object_end(vm, chunk);
    unsigned count = target_u8(vm->target, object_field(vm, chunk, "lockStackSize"));
    for (; count > 0; count--, slot += VM_WORD)
        if (vm_word(vm, slot, 0) == object || object_referenced_at(vm, slot) == object)
            return true;
    return false;
}
