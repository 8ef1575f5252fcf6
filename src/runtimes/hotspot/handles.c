#include "runtimes/hotspot/handles.h"

enum {
    MOST_BLOCKS = 64,
    HANDLES_IN_BLOCK = 32,
    LARGEST_BLOCK = 304,
    LARGEST_THREAD = 1536,
    TAG_BITS = 3, /* of a global or a weak reference */
};

/* A block of an OopStorage: its slots, a bit for each that is in use, and its owner. */
enum { STORAGE_SLOTS = 64, STORAGE_ALIGNMENT = 64 };

/* The thread's block of local references that begins at most `size` bytes before an address. */
static uint64_t block_holding(const struct vm *vm, const struct java_thread *thread,
                              uint64_t address, uint64_t size)
{
    uint64_t block = vm_field(vm, thread->address, vm->layout.jni.active_handles);
    for (int i = 0; block && i < MOST_BLOCKS; i++) {
        if (address - (block + vm->layout.jni.handles.value) < size)
            return block;
        block = vm_field(vm, block, vm->layout.jni.next_block);
    }
    return 0;
}

/* A native method's arguments are references too: they point into its Java caller's frame. */
static enum handle_kind classify_local(const struct vm *vm, const struct stack *stack, uint64_t sp,
                                       uint64_t value)
{
    const typeof(vm->layout.jni) *layout = &vm->layout.jni;
    vector_for_each (entry, &vm->now.threads) {
        const struct java_thread *thread = *entry;
        uint64_t block = block_holding(vm, thread, value, HANDLES_IN_BLOCK * (uint64_t)VM_WORD);
        if (!block && (value < thread->stack_start || value >= thread->stack_end))
            continue;
        bool in_use = block ? (value - block - layout->handles.value) / VM_WORD <
                                  vm_field(vm, block, layout->handle_count)
                            : value >= sp;
        if (thread->id != stack->thread->id)
            return HANDLE_OTHERS_LOCAL;
        if (!in_use)
            return HANDLE_LAPSED_LOCAL;
        return block && !vm_word(vm, value, 0) ? HANDLE_DELETED_LOCAL : HANDLE_LOCAL;
    }
    return HANDLE_NONE;
}

static enum handle_kind classify_empty_global(const struct vm *vm, uint64_t slot)
{
    uint64_t strong = vm_static(vm, vm->layout.jni.globals);
    uint64_t weak = vm_static(vm, vm->layout.jni.weak_globals);
    for (uint64_t block = slot & -(uint64_t)STORAGE_ALIGNMENT;
         slot - block < STORAGE_SLOTS * (uint64_t)VM_WORD; block -= STORAGE_ALIGNMENT) {
        uint64_t owner = vm_word(vm, block, STORAGE_SLOTS + 1);
        if (!owner || (owner != strong && owner != weak))
            continue;
        bool in_use = vm_word(vm, block, STORAGE_SLOTS) >> (slot - block) / VM_WORD & 1;
        if (!in_use)
            return HANDLE_DELETED_GLOBAL;
        return owner == weak ? HANDLE_CLEARED_WEAK : HANDLE_NONE;
    }
    return HANDLE_NONE;
}

enum handle_kind handle_classify(const struct vm *vm, const struct stack *stack, uint64_t sp,
                                 uint64_t value)
{
    uint64_t slot = value & ~(uint64_t)TAG_BITS, object;
    if (slot % VM_WORD || !target_read(vm->target, slot, &object, sizeof object))
        return HANDLE_NONE;
    enum handle_kind local = slot == value ? classify_local(vm, stack, sp, value) : HANDLE_NONE;
    return local || object ? local : classify_empty_global(vm, slot);
}

bool handle_is_vms_own(const struct vm *vm, uint64_t address)
{
    vector_for_each (thread, &vm->now.threads)
        if (address - (*thread)->address < LARGEST_THREAD ||
            block_holding(vm, *thread, address, LARGEST_BLOCK))
            return true;
    return false;
}
