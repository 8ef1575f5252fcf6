/*
 * Java classes and methods, from the VM's metadata. Every address may be garbage, so a class or a
 * method is accepted only if its links lead back to where they came from.
 */
#pragma once

#include "runtimes/hotspot/vm.h"

struct java_field {
    const char *name;
    uint32_t offset; /* in an instance; or, if it is static, in the class's mirror */
    bool is_static, is_reference;
};
typedef VECTOR(struct java_field) java_field_list;

struct java_class {
    uint64_t address;
    const char *name; /* "java.util.Map$Entry", in the report's arena */
    bool fields_read;
    java_field_list fields;
};

struct java_method {
    const char *name, *file; /* "pkg.Class.method", in the report's arena */
    bool native;
    uint64_t code_start, code_end; /* its bytecodes */
    uint64_t lines_end;            /* the line table follows them; 0 if there is none */
};

/* These give NULL where the address is not that of a Klass, or of a Method. */
struct java_class *java_class_at(struct vm *vm, uint64_t address);
const struct java_method *java_method_at(struct vm *vm, uint64_t address);

/* The address of every loaded class: a heap vector. */
address_list java_classes_list(const struct vm *vm);

/* The loaded class with a name such as "java/lang/Thread", or NULL. This searches them all. */
struct java_class *java_class_named(struct vm *vm, const char *name);

/* The class whose method a frame of the report runs; NULL if it is not Java's. */
struct java_class *java_class_of_frame(struct vm *vm, const struct frame *frame);

/* Whether it is the class with a name such as "java.lang.Thread", or extends it. It may be NULL. */
bool java_class_derives_from(struct vm *vm, const struct java_class *class, struct slice name);

/* "Map$Entry" */
const char *java_class_short_name(const struct java_class *class);

/* Its own fields, and then those that its instances inherit. */
const java_field_list *java_class_fields(struct vm *vm, struct java_class *class);

/* Where an instance keeps the field, or 0. */
uint32_t java_class_field(struct vm *vm, struct java_class *class, const char *name);

/* The source line of a bytecode index, or 0. With an index of -1, the only line that it has. */
int java_method_line(struct vm *vm, const struct java_method *method, int64_t index);

/* Whether a `catch` around a bytecode index may take an Error. A `finally` does not count. */
bool java_method_may_catch_error(struct vm *vm, const struct java_method *method, uint32_t index);
