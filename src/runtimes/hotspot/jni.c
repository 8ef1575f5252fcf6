#include "runtimes/hotspot/jni.h"

#include "base/debug.h"
#include "runtimes/hotspot/object.h"
#include "runtimes/hotspot/threads.h"

enum {
    MOST_WRAPPERS = 3,
    MOST_BLOCKS = 64,
    HANDLES_IN_BLOCK = 32,
    LARGEST_THREAD = 4 * KIB,
    LARGEST_FRAME = 4 * KIB
};

enum clearance jni_clearance(const struct vm *vm, const struct target_thread *thread)
{
    if (map_find(&vm->now.threads_by_id, (uint64_t)thread->id))
        return CLEARANCE_FULL;
    return vm->now.threads.count > 0 && !vm->target->forked ? CLEARANCE_FOREIGN : CLEARANCE_UNKNOWN;
}

/* A JNI function sets the exception aside while it works: a handle, next to the thread's address.
 */
static uint64_t find_preserved_exception(struct vm *vm, const struct java_thread *thread,
                                         const struct native_frame *entry)
{
    uint64_t end = MIN(entry->end, entry->sp + LARGEST_FRAME);
    for (uint64_t slot = entry->sp; slot < end; slot += VM_WORD) {
        uint64_t object = vm_word(vm, vm_word(vm, slot, 1), 0);
        if (vm_word(vm, slot, 0) == thread->address && object_field(vm, object, "detailMessage"))
            return object;
    }
    return 0;
}

static void record_pending_exception(struct vm *vm, const struct crash *crash,
                                     const struct native_frame *caller)
{
    const struct java_thread *thread = java_thread_of(vm, crash->stack);
    if (!thread)
        return;
    uint64_t exception = vm_field(vm, thread->address, vm->layout.jni.pending_exception);
    if (!exception && caller > crash->top)
        exception = find_preserved_exception(vm, thread, caller - 1);
    const struct java_class *class = object_class(vm, exception);
    if (!class)
        return;
    vm->report->boundary.pending_exception = class->name;
    vm->report->boundary.pending_message =
        object_text(vm, object_reference(vm, exception, "detailMessage"));
}

static bool is_in_handle_block(const struct vm *vm, const struct java_thread *thread,
                               uint64_t value)
{
    const typeof(vm->layout.jni) *layout = &vm->layout.jni;
    uint64_t block = vm_field(vm, thread->address, layout->active_handles);
    for (int i = 0; block && i < MOST_BLOCKS; i++) {
        if (value - (block + layout->handles.value) < HANDLES_IN_BLOCK * (uint64_t)VM_WORD)
            return true;
        block = vm_field(vm, block, layout->next_block);
    }
    return false;
}

/* A native method's arguments are references too: they point into its Java caller's frame. */
static bool is_local_reference(const struct vm *vm, uint64_t value)
{
    vector_for_each (entry, &vm->now.threads) {
        const struct java_thread *thread = *entry;
        if (is_in_handle_block(vm, thread, value) ||
            (value >= thread->stack_start && value < thread->stack_end))
            return value % VM_WORD == 0;
    }
    return false;
}

/* A JNIEnv is a member of its JavaThread, and begins with a pointer to the VM's functions. */
static const struct java_thread *owner_of_environment(const struct vm *vm, uint64_t value)
{
    const struct java_thread *nearest = NULL;
    vector_for_each (thread, &vm->now.threads)
        if (value - (*thread)->address < LARGEST_THREAD &&
            (!nearest || (*thread)->address > nearest->address))
            nearest = *thread;
    const struct target_module *table = target_module_at(vm->target, vm_word(vm, value, 0));
    return table && !module_is_application(table) ? nearest : NULL;
}

static void record_lender(const struct crash *crash, const struct java_thread *lender)
{
    vector_for_each (clearance, &crash->report->boundary.clearances) {
        if (clearance->thread != crash->stack->thread->id ||
            !string_equals(clearance->runtime, "hotspot"))
            continue;
        clearance->lender = lender->id;
        if (clearance->clearance == CLEARANCE_FULL)
            clearance->clearance = CLEARANCE_BORROWING;
    }
}

static void examine_variable(struct vm *vm, const struct crash *crash,
                             const struct native_frame *caller, uint64_t variable)
{
    struct kept_pointer *kept = &vm->report->boundary.local_reference;
    uint64_t value = vm_word(vm, variable, 0);
    const struct java_thread *owner = owner_of_environment(vm, value);
    if (owner && owner->id != crash->stack->thread->id) {
        debug("boundary", "%s keeps the JNIEnv of another thread", caller->module->name);
        record_lender(crash, owner);
    } else if (!kept->value.known && is_local_reference(vm, value)) {
        debug("boundary", "%s keeps a local reference in a variable", caller->module->name);
        const struct java_class *class = object_class(vm, vm_word(vm, value, 0));
        *kept = (struct kept_pointer){KNOWN(value), crash_variable(crash, variable),
                                      class ? class->name : NULL};
    }
}

/* An exported variable is reached through a slot that points at it. */
static void examine_variables(struct vm *vm, const struct crash *crash,
                              const struct native_frame *caller)
{
    AUTO_VECTOR address_list references = crash_references(crash, caller);
    vector_for_each (address, &references) {
        uint64_t inner = vm_word(vm, *address, 0);
        uint64_t variable = target_module_at(vm->target, inner) ? inner : *address;
        const struct target_mapping *mapping = target_mapping_at(vm->target, variable);
        if (mapping && mapping->writable)
            examine_variable(vm, crash, caller, variable);
    }
}

void jni_examine_crash(struct vm *vm, const struct crash *crash)
{
    const struct native_frame *caller = crash_application_frame(crash);
    if (!caller)
        return;
    record_pending_exception(vm, crash, caller);
    if (caller == crash->top)
        return;
    /* The wrappers of jni.h, and a library's own, stand between the variable and the call. */
    for (const struct native_frame *frame = caller;
         frame < crash->end && frame < caller + MOST_WRAPPERS && frame->module == caller->module;
         frame++)
        examine_variables(vm, crash, frame);
}
