/*
 * What the parts of the HotSpot reader share: the layout, which is read once, and what has been
 * read from the VM since the process last stopped.
 */
#pragma once

#include "base/map.h"
#include "report/report.h"
#include "runtimes/holders.h"
#include "runtimes/hotspot/layout.h"
#include "runtimes/hotspot/port.h"
#include "runtimes/hotspot/stream.h"

enum { VM_WORD = 8 };

/* One of the code cache's areas. Each byte of its map leads back towards the start of a block. */
struct code_heap {
    uint64_t low, high, segment_map;
    unsigned segment_shift;
};

/* How the VM was told to lay out Java objects. */
struct object_format {
    bool compressed_oops, compressed_classes, compact_headers;
    bool colored_pointers, forwarding_headers;
    uint64_t base, class_base;
    unsigned shift, class_shift, header_class_shift;
};

struct java_thread {
    uint64_t address; /* of its JavaThread */
    int64_t id;       /* as the report knows it */
    uint64_t stack_start, stack_end, sp;
};

struct vm_snapshot {
    uint64_t call_stub_return;
    struct object_format format;
    VECTOR(struct code_heap) code_heaps;
    VECTOR(struct java_thread *) threads;
    struct map threads_by_id, threads_by_address;

    /* Caches, each by the address of the thing in the VM. */
    struct map blobs, methods, classes, monitor_owners, names;
    struct map method_classes; /* by the name of each method that has been read */
    /* Thousands of virtual threads ask the same few questions. */
    struct map sites; /* by pc */
    struct map fields, lines, virtual_states;

    /* These are read when they are first needed. */
    bool virtual_read, executors_read;
    address_list virtual_threads; /* the objects of those that are not mounted */
    struct map virtual_by_id;
    struct map queued_blockers; /* from what a thread parks on, to the executor that has its job */
    struct loans loans;
    bool main_thread_ran_out; /* see shortage.h */
    frame_list main_thread_frames;

    struct arena arena;
};

struct vm {
    struct workspace *workspace;
    struct target *target;
    struct report *report;
    const struct target_module *libjvm;
    const struct vm_port *port;
    struct vm_layout layout;
    struct vm_snapshot now;
};

static inline uint64_t vm_field(const struct vm *vm, uint64_t base, struct vm_entry field)
{
    return vm_read(vm->target, base, field);
}

static inline uint64_t vm_static(const struct vm *vm, struct vm_entry variable)
{
    return vm_read_static(vm->target, variable);
}

static inline uint64_t vm_word(const struct vm *vm, uint64_t base, int64_t index)
{
    return target_u64(vm->target, base + (uint64_t)(index * VM_WORD));
}

/* The coding changed in JDK 20; the nearest thing that shows is the field streams of JDK 21. */
static inline struct vm_stream vm_stream_over(const struct vm *vm, uint64_t start, uint64_t end)
{
    return (struct vm_stream){vm->target, start, end, vm->layout.klass.field_stream.present, false};
}
