#include "runtimes/hotspot/code.h"

enum {
    HEAP_LIMIT = 8,
    SEGMENT_FREE = 0xff,
    SEGMENT_HOP_LIMIT = 1 << 16,
    SEGMENT_SHIFT_LIMIT = 16,
    BLOB_NAME_LIMIT = 100,
};

static const struct {
    const char *name;
    enum blob_kind kind;
} blob_kinds[] = {
    {"Interpreter", BLOB_INTERPRETER},
    {"nmethod", BLOB_COMPILED},
    {"native nmethod", BLOB_NATIVE_WRAPPER},
    {"upcall_stub", BLOB_UPCALL},
    {"StubRoutines (continuation", BLOB_CONTINUATION},
};

static void add_heap(struct vm *vm, uint64_t heap)
{
    const typeof(vm->layout.code_cache) *layout = &vm->layout.code_cache;
    *vector_push(&vm->now.arena, &vm->now.code_heaps) = (struct code_heap){
        .low = vm_field(vm, heap + layout->memory.value, layout->low),
        .high = vm_field(vm, heap + layout->memory.value, layout->high),
        .segment_map = vm_field(vm, heap + layout->segment_map.value, layout->low),
        .segment_shift = MIN(vm_field(vm, heap, layout->segment_shift), SEGMENT_SHIFT_LIMIT),
    };
}

void code_cache_read(struct vm *vm)
{
    const typeof(vm->layout.code_cache) *layout = &vm->layout.code_cache;
    if (layout->heap.present)
        add_heap(vm, vm_static(vm, layout->heap));
    uint64_t heaps = vm_static(vm, layout->heaps);
    uint64_t count = MIN(vm_field(vm, heaps, layout->heap_count), HEAP_LIMIT);
    for (uint64_t i = 0; i < count; i++)
        add_heap(vm, vm_word(vm, vm_field(vm, heaps, layout->heap_items), (int64_t)i));
}

static uint64_t find_blob_in(const struct vm *vm, const struct code_heap *heap, uint64_t pc)
{
    uint64_t segment = (pc - heap->low) >> heap->segment_shift;
    for (int hops = 0; hops < SEGMENT_HOP_LIMIT; hops++) {
        uint8_t back = target_u8(vm->target, heap->segment_map + segment);
        if (back == SEGMENT_FREE || back > segment)
            break;
        if (back == 0) {
            uint64_t block = heap->low + (segment << heap->segment_shift);
            bool used = vm_field(vm, block, vm->layout.code_cache.block_used);
            return used ? block + vm->layout.code_cache.block_size.value : 0;
        }
        segment -= back;
    }
    return 0;
}

/* Versions keep a place in a blob either as an address or as an offset from the blob. */
static uint64_t blob_place(const struct vm *vm, uint64_t blob, struct vm_entry address,
                           struct vm_entry offset)
{
    return address.present ? vm_field(vm, blob, address) : blob + vm_field(vm, blob, offset);
}

static struct blob *read_blob(struct vm *vm, uint64_t address)
{
    const struct vm_layout *layout = &vm->layout;
    struct blob *blob = arena_new(&vm->now.arena, struct blob);
    blob->address = address;
    blob->end = address + vm_field(vm, address, layout->blob.size);
    blob->code_start = blob_place(vm, address, layout->blob.code_begin, layout->blob.code_offset);
    blob->name = target_string(vm->target, vm_field(vm, address, layout->blob.name),
                               BLOB_NAME_LIMIT, &vm->report->arena);
    int64_t words = vm_read_signed(vm->target, address, layout->blob.frame_size);
    blob->frame_size = (uint64_t)MAX(words, 0) * VM_WORD;

    array_for_each (row, blob_kinds)
        if (string_starts_with(blob->name, row->name))
            blob->kind = row->kind;
    if (blob->kind == BLOB_COMPILED || blob->kind == BLOB_NATIVE_WRAPPER) {
        blob->method = java_method_at(vm, vm_field(vm, address, layout->nmethod.method));
        blob->stubs_start = address + vm_field(vm, address, layout->nmethod.stub_offset);
        if (!blob->method)
            blob->kind = BLOB_STUB;
    }
    return blob;
}

const struct blob *blob_at(struct vm *vm, uint64_t pc)
{
    uint64_t address = 0;
    vector_for_each (heap, &vm->now.code_heaps)
        if (pc >= heap->low && pc < heap->high)
            address = find_blob_in(vm, heap, pc);
    if (!address)
        return NULL;

    bool added;
    struct map_entry *entry = map_insert(&vm->now.blobs, address, &added);
    if (added)
        entry->pointer = read_blob(vm, address);
    const struct blob *blob = entry->pointer;
    return pc >= blob->code_start && pc < blob->end ? blob : NULL;
}

uint64_t blob_original_pc(const struct vm *vm, const struct blob *blob, uint64_t pc, uint64_t sp)
{
    const typeof(vm->layout.nmethod) *layout = &vm->layout.nmethod;
    uint64_t at = blob->address;
    if (pc != blob_place(vm, at, layout->deopt_begin, layout->deopt_offset) &&
        pc != blob_place(vm, at, layout->deopt_handle_begin, layout->deopt_handle_offset))
        return pc;
    return vm_word(vm, sp + vm_field(vm, at, layout->original_pc_offset), 0);
}

/* A compiled method's records. They moved out of the blob in JDK 23, its metadata in JDK 25. */
struct records {
    uint64_t points, point_count; /* PcDescs, in order of address */
    uint64_t scopes;
    uint64_t methods;
};

static struct records read_records(const struct vm *vm, const struct blob *blob)
{
    const struct vm_layout *layout = &vm->layout;
    uint64_t at = blob->address;
    uint64_t metadata = vm_field(vm, at, layout->nmethod.metadata_offset);
    uint64_t base = at, points_end;
    struct records records;
    if (layout->nmethod.immutable_data.present) {
        base = vm_field(vm, at, layout->nmethod.immutable_data);
        records.scopes = points_end = base + vm_field(vm, at, layout->nmethod.scopes_offset);
        records.methods = layout->blob.mutable_data.present
                              ? vm_field(vm, at, layout->blob.mutable_data) +
                                    vm_field(vm, at, layout->blob.relocation_size)
                              : at + vm_field(vm, at, layout->blob.data_offset) + metadata;
    } else {
        points_end = at + vm_field(vm, at, layout->nmethod.dependencies_offset);
        records.scopes =
            blob_place(vm, at, layout->nmethod.scopes_begin, layout->nmethod.scopes_offset);
        records.methods = at + metadata;
    }
    records.points = base + vm_field(vm, at, layout->nmethod.points_offset);
    records.point_count = (points_end - records.points) / MAX(layout->point.size.value, 1);
    return records;
}

struct point {
    uint64_t pc;
    uint64_t scope; /* 0 for the sentinels at both ends of the list */
};

static struct point read_point(const struct vm *vm, const struct blob *blob,
                               const struct records *records, uint64_t index)
{
    if (index >= records->point_count)
        return (struct point){0};
    uint64_t point = records->points + index * vm->layout.point.size.value;
    int64_t offset = vm_read_signed(vm->target, point, vm->layout.point.pc_offset);
    return (struct point){blob->code_start + (uint64_t)offset,
                          vm_field(vm, point, vm->layout.point.scope_offset)};
}

/* The index of the first point that is not before `pc`. */
static uint64_t find_point(const struct vm *vm, const struct blob *blob,
                           const struct records *records, uint64_t pc)
{
    uint64_t low = 0, high = records->point_count;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (read_point(vm, blob, records, middle).pc < pc)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A scope starts with its caller's offset, its method's number from 1, and its index plus 1. */
static void read_scopes(struct vm *vm, const struct records *records, uint64_t offset,
                        struct scopes *scopes)
{
    scopes->count = 0;
    while (offset) {
        struct vm_stream stream = vm_stream_over(vm, records->scopes + offset, UINT64_MAX);
        offset = vm_stream_unsigned(&stream);
        int64_t number = vm_stream_unsigned(&stream), index = vm_stream_unsigned(&stream);
        const struct java_method *method =
            java_method_at(vm, vm_word(vm, records->methods, number - 1));
        if (!method || scopes->count == SCOPE_LIMIT) {
            scopes->count = 0;
            return;
        }
        scopes->items[scopes->count++] = (struct scope){method, MAX(index - 1, 0)};
    }
}

/* Keeps the outer scopes that `other` has too, down to the first in which the two part ways. */
static void keep_common_scopes(struct scopes *scopes, const struct scopes *other)
{
    size_t mine = scopes->count - 1, theirs = other->count;
    while (mine > 0 && theirs > 1 && scopes->items[mine].index == other->items[theirs - 1].index &&
           scopes->items[mine - 1].method == other->items[theirs - 2].method) {
        mine--;
        theirs--;
    }
    scopes->count -= mine;
    memmove(scopes->items, scopes->items + mine, scopes->count * sizeof *scopes->items);
}

/* Returns whether the compiler recorded the place. */
static bool find_scopes(struct vm *vm, const struct blob *blob, uint64_t pc, struct scopes *scopes)
{
    struct records records = read_records(vm, blob);
    uint64_t index = find_point(vm, blob, &records, pc);
    struct point next = read_point(vm, blob, &records, index);
    struct point previous = read_point(vm, blob, &records, index - 1);

    /* With this flag, a point ends every run of instructions that have the same scopes. */
    bool dense = vm_static(vm, vm->layout.flag.debug_non_safepoints);
    read_scopes(vm, &records, next.scope ?: previous.scope, scopes);
    scopes->exact = scopes->count && next.scope && (next.pc == pc || dense);
    if (scopes->count == 0) {
        scopes->items[scopes->count++] = (struct scope){blob->method, -1};
    } else if (!scopes->exact) {
        struct scopes before;
        read_scopes(vm, &records, next.scope ? previous.scope : 0, &before);
        keep_common_scopes(scopes, &before);
    }
    return next.pc == pc;
}

/* What is known of a pc in compiled code. */
struct site {
    bool recorded, exact;
    VECTOR(struct scope) scopes;
};

static const struct site *site_at(struct vm *vm, const struct blob *blob, uint64_t pc)
{
    struct map_entry *entry = map_insert(&vm->now.sites, pc, NULL);
    if (entry->pointer)
        return entry->pointer;
    struct scopes scopes;
    struct site *site = entry->pointer = arena_new(&vm->now.arena, struct site);
    site->recorded = find_scopes(vm, blob, pc, &scopes);
    site->exact = scopes.exact;
    for (size_t i = 0; i < scopes.count; i++)
        vector_append(&vm->now.arena, &site->scopes, scopes.items[i]);
    return site;
}

bool blob_has_point(struct vm *vm, const struct blob *blob, uint64_t pc)
{
    return site_at(vm, blob, pc)->recorded;
}

void blob_scopes(struct vm *vm, const struct blob *blob, uint64_t pc, struct scopes *scopes)
{
    const struct site *site = site_at(vm, blob, pc);
    scopes->exact = site->exact;
    scopes->count = site->scopes.count;
    memcpy(scopes->items, site->scopes.items, scopes->count * sizeof *scopes->items);
}
