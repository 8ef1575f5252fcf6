/*
 * Where HotSpot keeps things. For its own debugger, libjvm exports tables (VMStructs) of the offset
 * of every field, the address of every static and the size of every type that a stack walk needs.
 * They survive stripping, so one walker serves every build. Where versions name a thing
 * differently, the names lead to one member here; where they differ in substance, the walker asks
 * which members are present, and never for a version number.
 */
#pragma once

#include "target/target.h"

/* A field's offset, a static's or a flag's address, a type's size, or a constant. */
struct vm_entry {
    uint64_t value;
    uint8_t width; /* of a field or static, in bytes */
    bool present;
};

struct vm_layout {
    struct vm_entry release, security_version, call_stub_return;
    struct {
        struct vm_entry table, count, size, name, address;
        struct vm_entry compressed_oops, compressed_classes, compact_headers;
        struct vm_entry zgc, generational_zgc, shenandoah, debug_non_safepoints;
        struct vm_entry exit_on_out_of_memory;
    } flag;
    struct {
        struct vm_entry first, next; /* a linked list, to JDK 11 */
        struct vm_entry list, length, items;
    } threads;
    struct {
        struct vm_entry os_thread, os_id, object, anchor, stack_base, stack_size;
        struct vm_entry pending_monitor, waiting_monitor, owner_id, mounted;
        struct vm_entry lock_stack, lock_stack_top, lock_stack_base;
    } thread;
    struct {
        struct vm_entry sp, fp, pc, in_call_wrapper, in_upcall, upcall_data;
    } anchor;
    struct {
        struct vm_entry pending_exception, active_handles, handles, handle_count, next_block;
        struct vm_entry globals, weak_globals;
    } jni;
    struct {
        struct vm_entry heap, heaps, heap_count, heap_items;
        struct vm_entry memory, segment_map, segment_shift, low, high, block_used, block_size;
    } code_cache;
    struct {
        struct vm_entry name, size, frame_size, code_begin, code_offset;
        struct vm_entry mutable_data, relocation_size, data_offset;
    } blob;
    struct {
        struct vm_entry method, stub_offset, original_pc_offset;
        struct vm_entry deopt_begin, deopt_offset, deopt_handle_begin, deopt_handle_offset;
        struct vm_entry immutable_data, scopes_begin, scopes_offset, metadata_offset;
        struct vm_entry points_offset, dependencies_offset;
    } nmethod;
    struct {
        struct vm_entry size, pc_offset, scope_offset;
    } point;
    struct {
        struct vm_entry access_flags, constant;
    } method;
    struct {
        struct vm_entry size, total_size, pool, flags, has_lines, code_size, name_index, number;
    } const_method;
    struct {
        struct vm_entry size, length, holder, source_index;
    } pool;
    struct {
        struct vm_entry length, body, built_in;
    } symbol;
    struct {
        struct vm_entry name, super, pool, source_index, field_array, field_stream;
        struct vm_entry mirror, in_mirror, instance_size, state, initializing, initializing_thread;
        struct vm_entry linking; /* a state of those versions that initialize under a VM monitor */
        struct vm_entry next, methods, out_of_memory_error;
    } klass;
    struct {
        struct vm_entry first, next, classes;
    } loader;
    struct {
        struct vm_entry base, shift, class_base, class_shift, header_class_shift, handle;
        struct vm_entry zgc_load_shift;
    } oop;
    struct {
        struct vm_entry instance, reserved, start, words;
    } heap;
    struct {
        struct vm_entry object, owner, stack_locker;
    } monitor;
};

/* Returns NULL, or the name of something indispensable that the VM's tables lack. */
const char *vm_layout_read(struct vm_layout *layout, struct target *target,
                           const struct target_module *libjvm);

/* The value of a field of the C++ object at `base`; 0 if it is absent or unreadable. */
uint64_t vm_read(struct target *target, uint64_t base, struct vm_entry field);
int64_t vm_read_signed(struct target *target, uint64_t base, struct vm_entry field);

static inline uint64_t vm_read_static(struct target *target, struct vm_entry variable)
{
    return vm_read(target, 0, variable);
}
