/*
 * Java objects on the heap, under any collector and any of the VM's ways to compress references.
 * Fields are found by name. An object is its address, and 0 stands both for null and for what
 * cannot be read, so a chain of fields is checked once, at its end.
 */
#pragma once

#include "runtimes/hotspot/class.h"

struct object_format object_format_read(const struct vm *vm);

/* The object that a field of the VM's own C++ structures refers to, directly or by a handle. */
uint64_t object_from_root(const struct vm *vm, uint64_t base, struct vm_entry field);
uint64_t object_from_handle(const struct vm *vm, uint64_t handle);
/* The object that the reference at a place in the heap refers to. */
uint64_t object_referenced_at(const struct vm *vm, uint64_t slot);

/* The address of the class that an object's first two words name. */
static inline uint64_t object_header_class(const struct object_format *format,
                                           const uint64_t header[static 2])
{
    if (!format->compressed_classes)
        return header[1];
    uint64_t narrow =
        format->compact_headers ? header[0] >> format->header_class_shift : (uint32_t)header[1];
    return format->class_base + (narrow << format->class_shift);
}

/* NULL if it is no object. */
struct java_class *object_class(struct vm *vm, uint64_t object);
/* The class that an instance of java.lang.Class stands for; NULL for any other object. */
struct java_class *object_mirrored_class(struct vm *vm, uint64_t object);

/* The instance of java.lang.Class that stands for a class. */
uint64_t class_mirror(struct vm *vm, const struct java_class *class);

/* Whether it is of just that class; or, of that class or one that extends it. */
bool object_is(struct vm *vm, uint64_t object, const char *class_name);
bool object_derives_from(struct vm *vm, uint64_t object, struct slice class_name);

/* The address just past an instance's fields. */
uint64_t object_end(struct vm *vm, uint64_t object);

/* The address of a field, or 0 if the object has none of that name. */
uint64_t object_field(struct vm *vm, uint64_t object, const char *name);
uint64_t object_reference(struct vm *vm, uint64_t object, const char *field);
uint32_t object_int(struct vm *vm, uint64_t object, const char *field);

/* The address of a static field, or 0. The class may be NULL. */
uint64_t class_static_field(struct vm *vm, struct java_class *class, const char *name);

/* Where the items of an array begin. */
uint64_t object_array_items(const struct vm *vm, uint64_t array);

/* Of an array of references. Any other object has none. */
size_t object_array_length(struct vm *vm, uint64_t array);
uint64_t object_array_reference(const struct vm *vm, uint64_t array, size_t index);

/* A String as UTF-8 in the report's arena, cut short if it is long; or NULL. */
const char *object_text(struct vm *vm, uint64_t string);
