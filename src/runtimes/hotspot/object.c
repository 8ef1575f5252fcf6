#include "runtimes/hotspot/object.h"

#include "base/text.h"
#include "base/unicode.h"

enum { TEXT_LIMIT = 256, SHIFT_MASK = 63 };

struct object_format object_format_read(const struct vm *vm)
{
    const struct vm_layout *layout = &vm->layout;
    /* JDK 21 has both kinds of ZGC and a flag to choose; later, only the generational one. */
    bool generational = layout->flag.generational_zgc.present
                            ? vm_static(vm, layout->flag.generational_zgc)
                            : layout->oop.zgc_load_shift.present;
    return (struct object_format){
        .compressed_oops = vm_static(vm, layout->flag.compressed_oops),
        /* JDK 27 has no such flag, and always compresses them. */
        .compressed_classes = !layout->flag.compressed_classes.present ||
                              vm_static(vm, layout->flag.compressed_classes),
        .compact_headers = vm_static(vm, layout->flag.compact_headers),
        .colored_pointers = generational && vm_static(vm, layout->flag.zgc),
        .forwarding_headers = vm_static(vm, layout->flag.shenandoah),
        .base = vm_static(vm, layout->oop.base),
        .class_base = vm_static(vm, layout->oop.class_base),
        .shift = vm_static(vm, layout->oop.shift) & SHIFT_MASK,
        .class_shift = vm_static(vm, layout->oop.class_shift) & SHIFT_MASK,
        .header_class_shift = layout->oop.header_class_shift.value & SHIFT_MASK,
    };
}

/* Generational ZGC sets one of four color bits, and the address starts just above that one. */
static uint64_t uncolor(uint64_t pointer)
{
    enum { COLOR_BITS = 0xf000 };
    return pointer & COLOR_BITS ? pointer >> (__builtin_ctzll(pointer & COLOR_BITS) + 1) : 0;
}

/* When Shenandoah moves an object, the header of the old copy points to the new one. */
static uint64_t follow_forwarding(const struct vm *vm, uint64_t object)
{
    enum { FORWARDED = 3 };
    uint64_t header = vm->now.format.forwarding_headers ? vm_word(vm, object, 0) : 0;
    return (header & FORWARDED) == FORWARDED && header > VM_WORD ? header - FORWARDED : object;
}

static uint64_t decode_pointer(const struct vm *vm, uint64_t pointer)
{
    return follow_forwarding(vm, vm->now.format.colored_pointers ? uncolor(pointer) : pointer);
}

uint64_t object_from_root(const struct vm *vm, uint64_t base, struct vm_entry field)
{
    uint64_t root = vm_field(vm, base, field);
    return decode_pointer(vm, vm->layout.oop.handle.present ? vm_word(vm, root, 0) : root);
}

uint64_t object_from_handle(const struct vm *vm, uint64_t handle)
{
    return decode_pointer(vm, vm_word(vm, handle, 0));
}

uint64_t object_referenced_at(const struct vm *vm, uint64_t slot)
{
    const struct object_format *format = &vm->now.format;
    if (!format->compressed_oops)
        return decode_pointer(vm, vm_word(vm, slot, 0));
    uint64_t narrow = target_u32(vm->target, slot);
    return narrow ? follow_forwarding(vm, format->base + (narrow << format->shift)) : 0;
}

/* The header is a mark word and the class, which may be compressed, or be part of the mark. */
static uint64_t header_size(const struct object_format *format)
{
    if (format->compact_headers)
        return VM_WORD;
    return VM_WORD + (format->compressed_classes ? sizeof(uint32_t) : VM_WORD);
}

struct java_class *object_class(struct vm *vm, uint64_t object)
{
    if (!object)
        return NULL;
    uint64_t header[] = {vm_word(vm, object, 0), vm_word(vm, object, 1)};
    return java_class_at(vm, object_header_class(&vm->now.format, header));
}

struct java_class *object_mirrored_class(struct vm *vm, uint64_t object)
{
    const struct java_class *class = object_class(vm, object);
    if (!class || !string_equals(class->name, "java.lang.Class"))
        return NULL;
    return java_class_at(vm, vm_word(vm, object + vm_static(vm, vm->layout.klass.in_mirror), 0));
}

/* The mirror is behind a handle from JDK 10, before the other roots were. */
uint64_t class_mirror(struct vm *vm, const struct java_class *class)
{
    uint64_t mirror = object_from_root(vm, class->address, vm->layout.klass.mirror);
    return object_mirrored_class(vm, mirror) == class ? mirror : vm_word(vm, mirror, 0);
}

bool object_is(struct vm *vm, uint64_t object, const char *class_name)
{
    const struct java_class *class = object_class(vm, object);
    return class && string_equals(class->name, class_name);
}

bool object_derives_from(struct vm *vm, uint64_t object, struct slice class_name)
{
    return java_class_derives_from(vm, object_class(vm, object), class_name);
}

/* An instance's size shares a number with some flags in its low bits. */
uint64_t object_end(struct vm *vm, uint64_t object)
{
    const struct java_class *class = object_class(vm, object);
    uint64_t size = class ? vm_field(vm, class->address, vm->layout.klass.instance_size) : 0;
    return object + size - size % VM_WORD;
}

uint64_t object_field(struct vm *vm, uint64_t object, const char *name)
{
    struct java_class *class = object_class(vm, object);
    uint32_t offset = class ? java_class_field(vm, class, name) : 0;
    return offset ? object + offset : 0;
}

uint64_t object_reference(struct vm *vm, uint64_t object, const char *field)
{
    uint64_t slot = object_field(vm, object, field);
    return slot ? object_referenced_at(vm, slot) : 0;
}

uint32_t object_int(struct vm *vm, uint64_t object, const char *field)
{
    return target_u32(vm->target, object_field(vm, object, field));
}

uint64_t class_static_field(struct vm *vm, struct java_class *class, const char *name)
{
    if (!class)
        return 0;
    const java_field_list *fields = java_class_fields(vm, class);
    vector_for_each (field, fields)
        if (field->is_static && string_equals(field->name, name))
            return class_mirror(vm, class) + field->offset;
    return 0;
}

/* Items follow the length: on the next word, until JDK 23 (which also brought immutable data). */
uint64_t object_array_items(const struct vm *vm, uint64_t array)
{
    uint64_t offset = header_size(&vm->now.format) + sizeof(uint32_t);
    return array + (vm->layout.nmethod.immutable_data.present ? offset : roundup(offset, VM_WORD));
}

size_t object_array_length(struct vm *vm, uint64_t array)
{
    const struct java_class *class = object_class(vm, array);
    if (!class || !string_starts_with(class->name, "[L"))
        return 0;
    return target_u32(vm->target, array + header_size(&vm->now.format));
}

uint64_t object_array_reference(const struct vm *vm, uint64_t array, size_t index)
{
    uint64_t size = vm->now.format.compressed_oops ? sizeof(uint32_t) : VM_WORD;
    return object_referenced_at(vm, roundup(object_array_items(vm, array), size) + index * size);
}

/* A String holds UTF-16, or from JDK 9 either that or Latin-1 in a byte array, as `coder` says. */
const char *object_text(struct vm *vm, uint64_t string)
{
    uint64_t array = object_reference(vm, string, "value");
    uint64_t coder = object_field(vm, string, "coder");
    if (!array)
        return NULL;
    bool latin1 = coder && target_u8(vm->target, coder) == 0;
    size_t count = target_u32(vm->target, array + header_size(&vm->now.format));
    count = MIN(coder && !latin1 ? count / sizeof(uint16_t) : count, TEXT_LIMIT);

    char bytes[TEXT_LIMIT * sizeof(uint16_t)];
    struct slice units = {bytes, latin1 ? count : count * sizeof(uint16_t)};
    if (!target_read(vm->target, object_array_items(vm, array), bytes, units.size))
        return NULL;
    AUTO_BUFFER struct buffer text = {0};
    if (latin1) {
        for (size_t i = 0; i < count; i++)
            utf8_add(&text, (uint8_t)bytes[i]);
    } else if (!unicode_decode(UTF16_LITTLE_ENDIAN, &units, &text)) {
        return NULL;
    }
    return report_text(vm->report, buffer_slice(&text));
}
