#include "runtimes/hotspot/layout.h"

#include "base/cstring.h"
#include "base/map.h"

enum { ENTRY_LIMIT = 20000, NAME_LIMIT = 128 };

struct wanted {
    const char *name; /* of a field, type, constant or flag, as the VM spells it */
    size_t member;
    bool required; /* under this name or another */
};

#define NEED(member, name)                                                                         \
    {                                                                                              \
        name, offsetof(struct vm_layout, member), true                                             \
    }
#define WANT(member, name)                                                                         \
    {                                                                                              \
        name, offsetof(struct vm_layout, member), false                                            \
    }

static const struct wanted wanted[] = {
    WANT(release, "Abstract_VM_Version::_s_vm_release"),
    WANT(security_version, "Abstract_VM_Version::_vm_security_version"),
    NEED(call_stub_return, "StubRoutines::_call_stub_return_address"),

    WANT(flag.table, "JVMFlag::flags"),
    WANT(flag.table, "Flag::flags"),
    WANT(flag.count, "JVMFlag::numFlags"),
    WANT(flag.count, "Flag::numFlags"),
    WANT(flag.size, "JVMFlag"),
    WANT(flag.size, "Flag"),
    WANT(flag.name, "JVMFlag::_name"),
    WANT(flag.name, "Flag::_name"),
    WANT(flag.address, "JVMFlag::_addr"),
    WANT(flag.address, "Flag::_addr"),
    WANT(flag.compressed_oops, "UseCompressedOops"),
    WANT(flag.compressed_classes, "UseCompressedClassPointers"),
    WANT(flag.compact_headers, "UseCompactObjectHeaders"),
    WANT(flag.zgc, "UseZGC"),
    WANT(flag.generational_zgc, "ZGenerational"),
    WANT(flag.shenandoah, "UseShenandoahGC"),
    WANT(flag.debug_non_safepoints, "DebugNonSafepoints"),
    WANT(flag.exit_on_out_of_memory, "ExitOnOutOfMemoryError"),

    WANT(threads.first, "Threads::_thread_list"),
    WANT(threads.next, "JavaThread::_next"),
    WANT(threads.list, "ThreadsSMRSupport::_java_thread_list"),
    WANT(threads.length, "ThreadsList::_length"),
    WANT(threads.items, "ThreadsList::_threads"),
    NEED(thread.os_thread, "JavaThread::_osthread"),
    WANT(thread.os_thread, "Thread::_osthread"),
    NEED(thread.os_id, "OSThread::_thread_id"),
    NEED(thread.anchor, "JavaThread::_anchor"),
    WANT(thread.object, "JavaThread::_threadObj"),
    WANT(thread.stack_base, "JavaThread::_stack_base"),
    WANT(thread.stack_size, "JavaThread::_stack_size"),
    WANT(thread.pending_monitor, "JavaThread::_current_pending_monitor"),
    WANT(thread.pending_monitor, "Thread::_current_pending_monitor"),
    WANT(thread.waiting_monitor, "JavaThread::_current_waiting_monitor"),
    WANT(thread.waiting_monitor, "Thread::_current_waiting_monitor"),
    WANT(thread.owner_id, "JavaThread::_monitor_owner_id"),
    WANT(thread.mounted, "JavaThread::_vthread"),
    WANT(thread.lock_stack, "JavaThread::_lock_stack"),
    WANT(thread.lock_stack_top, "LockStack::_top"),
    WANT(thread.lock_stack_base, "LockStack::_base[0]"),

    NEED(anchor.sp, "JavaFrameAnchor::_last_Java_sp"),
    NEED(anchor.fp, "JavaFrameAnchor::_last_Java_fp"),
    NEED(anchor.pc, "JavaFrameAnchor::_last_Java_pc"),
    NEED(anchor.in_call_wrapper, "JavaCallWrapper::_anchor"),
    WANT(anchor.in_upcall, "UpcallStub::FrameData::jfa"),
    WANT(anchor.upcall_data, "UpcallStub::_frame_data_offset"),

    WANT(jni.pending_exception, "ThreadShadow::_pending_exception"),
    WANT(jni.active_handles, "JavaThread::_active_handles"),
    WANT(jni.active_handles, "Thread::_active_handles"),
    WANT(jni.handles, "JNIHandleBlock::_handles"),
    WANT(jni.next_block, "JNIHandleBlock::_next"),
    WANT(jni.handle_count, "JNIHandleBlock::_top"),
    WANT(jni.globals, "JNIHandles::_global_handles"),
    WANT(jni.weak_globals, "JNIHandles::_weak_global_handles"),

    WANT(code_cache.heap, "CodeCache::_heap"),
    WANT(code_cache.heaps, "CodeCache::_heaps"),
    NEED(code_cache.heap_count, "GrowableArrayBase::_len"),
    WANT(code_cache.heap_count, "GenericGrowableArray::_len"),
    NEED(code_cache.heap_items, "GrowableArray<int>::_data"),
    NEED(code_cache.memory, "CodeHeap::_memory"),
    NEED(code_cache.segment_map, "CodeHeap::_segmap"),
    NEED(code_cache.segment_shift, "CodeHeap::_log2_segment_size"),
    NEED(code_cache.low, "VirtualSpace::_low"),
    NEED(code_cache.high, "VirtualSpace::_high"),
    NEED(code_cache.block_used, "HeapBlock::Header::_used"),
    NEED(code_cache.block_size, "HeapBlock"),

    NEED(blob.name, "CodeBlob::_name"),
    NEED(blob.size, "CodeBlob::_size"),
    NEED(blob.frame_size, "CodeBlob::_frame_size"),
    WANT(blob.code_begin, "CodeBlob::_code_begin"),
    WANT(blob.code_offset, "CodeBlob::_code_offset"),
    WANT(blob.data_offset, "CodeBlob::_data_offset"),
    WANT(blob.mutable_data, "CodeBlob::_mutable_data"),
    WANT(blob.relocation_size, "CodeBlob::_relocation_size"),

    NEED(nmethod.method, "nmethod::_method"),
    WANT(nmethod.method, "CompiledMethod::_method"),
    NEED(nmethod.stub_offset, "nmethod::_stub_offset"),
    NEED(nmethod.original_pc_offset, "nmethod::_orig_pc_offset"),
    WANT(nmethod.deopt_begin, "CompiledMethod::_deopt_handler_begin"),
    WANT(nmethod.deopt_offset, "nmethod::_deopt_handler_entry_offset"),
    WANT(nmethod.deopt_offset, "nmethod::_deopt_handler_offset"),
    WANT(nmethod.deopt_offset, "nmethod::_deoptimize_offset"),
    WANT(nmethod.deopt_handle_begin, "CompiledMethod::_deopt_mh_handler_begin"),
    WANT(nmethod.deopt_handle_offset, "nmethod::_deopt_mh_handler_offset"),
    WANT(nmethod.deopt_handle_offset, "nmethod::_deoptimize_mh_offset"),
    WANT(nmethod.immutable_data, "nmethod::_immutable_data"),
    WANT(nmethod.scopes_begin, "CompiledMethod::_scopes_data_begin"),
    WANT(nmethod.scopes_offset, "nmethod::_scopes_data_offset"),
    WANT(nmethod.metadata_offset, "nmethod::_metadata_offset"),
    NEED(nmethod.points_offset, "nmethod::_scopes_pcs_offset"),
    WANT(nmethod.dependencies_offset, "nmethod::_dependencies_offset"),
    NEED(point.size, "PcDesc"),
    NEED(point.pc_offset, "PcDesc::_pc_offset"),
    NEED(point.scope_offset, "PcDesc::_scope_decode_offset"),

    NEED(method.access_flags, "Method::_access_flags"),
    NEED(method.constant, "Method::_constMethod"),
    NEED(const_method.size, "ConstMethod"),
    NEED(const_method.total_size, "ConstMethod::_constMethod_size"),
    NEED(const_method.pool, "ConstMethod::_constants"),
    NEED(const_method.flags, "ConstMethod::_flags._flags"),
    WANT(const_method.flags, "ConstMethod::_flags"),
    NEED(const_method.has_lines, "ConstMethodFlags::_misc_has_linenumber_table"),
    WANT(const_method.has_lines, "ConstMethod::_has_linenumber_table"),
    NEED(const_method.code_size, "ConstMethod::_code_size"),
    NEED(const_method.name_index, "ConstMethod::_name_index"),
    WANT(const_method.number, "ConstMethod::_method_idnum"),
    NEED(pool.size, "ConstantPool"),
    NEED(pool.length, "ConstantPool::_length"),
    NEED(pool.holder, "ConstantPool::_pool_holder"),
    WANT(pool.source_index, "ConstantPool::_source_file_name_index"),
    NEED(symbol.length, "Symbol::_length"),
    NEED(symbol.body, "Symbol::_body"),
    WANT(symbol.built_in, "Symbol::_vm_symbols[0]"),
    NEED(klass.name, "Klass::_name"),
    NEED(klass.super, "Klass::_super"),
    NEED(klass.pool, "InstanceKlass::_constants"),
    WANT(klass.source_index, "InstanceKlass::_source_file_name_index"),
    WANT(klass.field_array, "InstanceKlass::_fields"),
    WANT(klass.field_stream, "InstanceKlass::_fieldinfo_stream"),
    WANT(klass.state, "InstanceKlass::_init_state"),
    WANT(klass.initializing, "InstanceKlass::being_initialized"),
    WANT(klass.initializing_thread, "InstanceKlass::_init_thread"),
    WANT(klass.linking, "InstanceKlass::being_linked"),
    WANT(klass.instance_size, "Klass::_layout_helper"),
    WANT(klass.mirror, "Klass::_java_mirror"),
    WANT(klass.in_mirror, "java_lang_Class::_klass_offset"),
    WANT(klass.methods, "InstanceKlass::_methods"),
    WANT(klass.next, "Klass::_next_link"),
    WANT(klass.out_of_memory_error,
         "SystemDictionary::_well_known_klasses[SystemDictionary::OutOfMemoryError_klass_knum]"),
    WANT(loader.first, "ClassLoaderDataGraph::_head"),
    WANT(loader.next, "ClassLoaderData::_next"),
    WANT(loader.classes, "ClassLoaderData::_klasses"),

    WANT(oop.base, "CompressedOops::_base"),
    WANT(oop.base, "CompressedOops::_narrow_oop._base"),
    WANT(oop.base, "Universe::_narrow_oop._base"),
    WANT(oop.shift, "CompressedOops::_shift"),
    WANT(oop.shift, "CompressedOops::_narrow_oop._shift"),
    WANT(oop.shift, "Universe::_narrow_oop._shift"),
    WANT(oop.class_base, "CompressedKlassPointers::_base"),
    WANT(oop.class_base, "CompressedKlassPointers::_narrow_klass._base"),
    WANT(oop.class_base, "Universe::_narrow_klass._base"),
    WANT(oop.class_shift, "CompressedKlassPointers::_shift"),
    WANT(oop.class_shift, "CompressedKlassPointers::_narrow_klass._shift"),
    WANT(oop.class_shift, "Universe::_narrow_klass._shift"),
    WANT(oop.header_class_shift, "markWord::klass_shift"),
    WANT(oop.handle, "OopHandle::_obj"),
    WANT(oop.zgc_load_shift, "ZGlobalsForVMStructs::_ZPointerLoadShift"),

    WANT(heap.instance, "Universe::_collectedHeap"),
    WANT(heap.reserved, "CollectedHeap::_reserved"),
    WANT(heap.start, "MemRegion::_start"),
    WANT(heap.words, "MemRegion::_word_size"),

    WANT(monitor.object, "ObjectMonitor::_object"),
    WANT(monitor.owner, "ObjectMonitor::_owner"),
    WANT(monitor.stack_locker, "ObjectMonitor::_stack_locker"),
};

struct reader {
    struct target *target;
    const struct target_module *libjvm;
    struct map members;    /* from a wanted name to its struct vm_entry */
    struct map type_sizes; /* from the name of a C++ type */
    struct arena names;
};

static void reader_free(struct reader *reader)
{
    map_free(&reader->members);
    map_free(&reader->type_sizes);
    arena_free(&reader->names);
}

static struct vm_entry *layout_member(struct vm_layout *layout, const struct wanted *row)
{
    return (struct vm_entry *)((char *)layout + row->member);
}

/* The tables' own layout is exported too, as variables such as gHotSpotVMTypeEntrySizeOffset. */
static uint64_t exported(struct reader *reader, const char *table, const char *suffix)
{
    const char *name = arena_format(&reader->names, "gHotSpotVM%s%s", table, suffix);
    struct symbol symbol;
    if (!module_symbol_exported(reader->libjvm->file, name, &symbol))
        return 0;
    return target_u64(reader->target, reader->libjvm->bias + symbol.address);
}

static const char *name_at(struct reader *reader, uint64_t slot)
{
    uint64_t text = target_u64(reader->target, slot);
    return text ? target_string(reader->target, text, NAME_LIMIT, &reader->names) : NULL;
}

static void offer(struct reader *reader, const char *name, uint64_t value, size_t width)
{
    const struct map_entry *entry = map_find_text(&reader->members, slice_of(name));
    if (entry)
        *(struct vm_entry *)entry->pointer = (struct vm_entry){value, (uint8_t)width, true};
}

/* Pointers, and fields whose type the VM does not name, are words. */
static size_t type_width(const struct reader *reader, const char *name)
{
    struct slice type = slice_of(name);
    slice_skip(&type, "const ");
    const struct map_entry *entry = map_find_text(&reader->type_sizes, type);
    return entry ? MIN(entry->index, sizeof(uint64_t)) : sizeof(uint64_t);
}

static void read_types(struct reader *reader)
{
    uint64_t entry = exported(reader, "Type", "s");
    uint64_t stride = exported(reader, "Type", "EntryArrayStride");
    uint64_t name_offset = exported(reader, "Type", "EntryTypeNameOffset");
    uint64_t size_offset = exported(reader, "Type", "EntrySizeOffset");
    const char *name;
    for (int i = 0; i < ENTRY_LIMIT && (name = name_at(reader, entry + name_offset)); i++) {
        uint64_t size = target_u64(reader->target, entry + size_offset);
        map_insert_text(&reader->type_sizes, slice_of(name), NULL)->index = size;
        offer(reader, name, size, 0);
        entry += stride;
    }
}

static void read_fields(struct reader *reader)
{
    uint64_t entry = exported(reader, "Struct", "s");
    uint64_t stride = exported(reader, "Struct", "EntryArrayStride");
    uint64_t owner_offset = exported(reader, "Struct", "EntryTypeNameOffset");
    uint64_t name_offset = exported(reader, "Struct", "EntryFieldNameOffset");
    uint64_t type_offset = exported(reader, "Struct", "EntryTypeStringOffset");
    uint64_t is_static = exported(reader, "Struct", "EntryIsStaticOffset");
    uint64_t offset = exported(reader, "Struct", "EntryOffsetOffset");
    uint64_t address = exported(reader, "Struct", "EntryAddressOffset");
    const char *owner;
    for (int i = 0; i < ENTRY_LIMIT && (owner = name_at(reader, entry + owner_offset)); i++) {
        const char *field = name_at(reader, entry + name_offset) ?: "";
        uint64_t place = entry + (target_u32(reader->target, entry + is_static) ? address : offset);
        offer(reader, arena_format(&reader->names, "%s::%s", owner, field),
              target_u64(reader->target, place),
              type_width(reader, name_at(reader, entry + type_offset)));
        entry += stride;
    }
}

/* The constants that are wanted are all small, so the low half of a long one is enough. */
static void read_constants(struct reader *reader, const char *table)
{
    uint64_t entry = exported(reader, table, "s");
    uint64_t stride = exported(reader, table, "EntryArrayStride");
    uint64_t name_offset = exported(reader, table, "EntryNameOffset");
    uint64_t value_offset = exported(reader, table, "EntryValueOffset");
    const char *name;
    for (int i = 0; i < ENTRY_LIMIT && (name = name_at(reader, entry + name_offset)); i++) {
        offer(reader, name, target_u32(reader->target, entry + value_offset), 0);
        entry += stride;
    }
}

/* The flags that are wanted are all booleans. */
static void read_flags(struct reader *reader, const struct vm_layout *layout)
{
    uint64_t flag = vm_read_static(reader->target, layout->flag.table);
    uint64_t count = vm_read_static(reader->target, layout->flag.count);
    for (uint64_t i = 0; i < MIN(count, ENTRY_LIMIT); i++) {
        offer(reader, name_at(reader, flag + layout->flag.name.value),
              vm_read(reader->target, flag, layout->flag.address), sizeof(bool));
        flag += layout->flag.size.value;
    }
}

const char *vm_layout_read(struct vm_layout *layout, struct target *target,
                           const struct target_module *libjvm)
{
    AUTO(reader_free) struct reader reader = {.target = target, .libjvm = libjvm};
    array_for_each (row, wanted)
        map_insert_text(&reader.members, slice_of(row->name), NULL)->pointer =
            layout_member(layout, row);

    read_types(&reader);
    read_fields(&reader);
    read_constants(&reader, "IntConstant");
    read_constants(&reader, "LongConstant");
    read_flags(&reader, layout);

    array_for_each (row, wanted)
        if (row->required && !layout_member(layout, row)->present)
            return row->name;
    return NULL;
}

uint64_t vm_read(struct target *target, uint64_t base, struct vm_entry field)
{
    uint64_t value = 0;
    if (!field.present || !target_read(target, base + field.value, &value, field.width))
        return 0;
    return value;
}

int64_t vm_read_signed(struct target *target, uint64_t base, struct vm_entry field)
{
    uint64_t sign = field.width ? UINT64_C(1) << (field.width * CHAR_BIT - 1) : 0;
    return (int64_t)((vm_read(target, base, field) ^ sign) - sign);
}
