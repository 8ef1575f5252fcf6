#include "runtimes/hotspot/jni.h"

#include "base/debug.h"
#include "runtimes/hotspot/handles.h"
#include "runtimes/hotspot/object.h"
#include "runtimes/hotspot/threads.h"

enum { LARGEST_THREAD = 4 * KIB, LARGEST_FRAME = 4 * KIB, NOT_ATTACHED = -2 };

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

static struct thread_clearance *failing_clearance(const struct crash *crash)
{
    vector_for_each (clearance, &crash->report->boundary.clearances)
        if (clearance->thread == crash->stack->thread->id &&
            string_equals(clearance->runtime, "hotspot"))
            return clearance;
    return NULL;
}

/* An object may well have the JNIEnv of a thread that used it before, so that must be at work. */
static void record_lender(const struct vm *vm, const struct crash *crash, const kept_words *words,
                          struct thread_clearance *clearance)
{
    vector_for_each (word, words) {
        const struct java_thread *owner = owner_of_environment(vm, word->value);
        if (!owner || owner->id == clearance->thread ||
            (word->on_heap && clearance->clearance == CLEARANCE_FULL &&
             !crash_involves(crash, word->value) && !crash_involves(crash, owner->address)))
            continue;
        debug("boundary", "native code keeps the JNIEnv of another thread");
        clearance->lender = owner->id;
        if (clearance->clearance == CLEARANCE_FULL)
            clearance->clearance = CLEARANCE_BORROWING;
        return;
    }
}

/* GetEnv gives a thread that is not attached a null JNIEnv, and an error that is still at hand. */
static bool uses_null_environment(const struct crash *crash)
{
    struct number address = crash->report->fault.address;
    uint64_t result = registers_get(&crash->registers, crash->target->cpu->result);
    return address.known && address.value == 0 &&
           (result == (uint32_t)NOT_ATTACHED ||
            string_starts_with(native_frame_symbol(crash->top), "_ZN7JNIEnv_"));
}

static bool takes_a_class(const struct native_frame *entry)
{
    return string_contains_any(native_frame_symbol(entry), "MethodID", "FieldID", "Static",
                               "jni_NewObject", "AllocObject", "ThrowNew", "RegisterNatives");
}

/*
 * Native code may lawfully put a local reference anywhere, and leave it there after the call. So
 * one counts only if the failing function took it, or if it is dead in a variable that is being
 * read.
 */
static bool is_stale(struct vm *vm, const struct crash *crash, const struct native_frame *caller,
                     const struct kept_word *word)
{
    uint64_t object = vm_word(vm, word->value, 0);
    bool has_slot = crash_involves(crash, word->value), has_object = crash_involves(crash, object);
    if (word->on_heap && !has_slot && !has_object)
        return false;
    enum handle_kind kind = handle_classify(vm, crash->stack, caller->end, word->value);
    bool is_dead =
        kind == HANDLE_LAPSED_LOCAL || kind == HANDLE_OTHERS_LOCAL || kind == HANDLE_DELETED_LOCAL;
    if (kind != HANDLE_LOCAL && !is_dead)
        return false;
    if (!word->on_heap)
        return has_slot || has_object || is_dead;

    /* Among so many fields, a slot's garbage may be in a register by chance. */
    const struct java_class *class = object_class(vm, object);
    bool taken =
        has_slot || (has_object && (class || object == crash->report->fault.base_value.value));
    bool is_class = class && string_equals(class->name, "java.lang.Class");
    return taken && !handle_is_vms_own(vm, word->place) &&
           (is_dead || (takes_a_class(caller - 1) && !is_class));
}

static enum lapse lapse_of_global(const struct vm *vm, const struct crash *crash,
                                  const struct kept_word *word)
{
    struct number address = crash->report->fault.address;
    if (!address.known || address.value >= NULL_PAGE_END ||
        (word->on_heap && !crash_involves(crash, word->value)))
        return LAPSE_UNKNOWN;
    enum handle_kind kind = handle_classify(vm, crash->stack, 0, word->value);
    if (kind == HANDLE_DELETED_GLOBAL)
        return LAPSE_DELETED;
    return kind == HANDLE_CLEARED_WEAK ? LAPSE_WEAK : LAPSE_UNKNOWN;
}

/* No variable shows a deleted local reference, but the failing function may still have it. */
static void record_deleted_local(struct vm *vm, const struct crash *crash)
{
    struct number object = crash->report->fault.base_value;
    vector_for_each (operand, &crash->operands)
        if (object.known && object.value == 0 &&
            handle_classify(vm, crash->stack, 0, *operand) == HANDLE_DELETED_LOCAL)
            vm->report->boundary.dead_reference =
                (struct kept_pointer){KNOWN(*operand), .lapse = LAPSE_DELETED_LOCAL};
}

static void record_references(struct vm *vm, const struct crash *crash,
                              const struct native_frame *caller, const kept_words *words)
{
    struct boundary *boundary = &vm->report->boundary;
    vector_for_each (word, words) {
        enum lapse lapse = lapse_of_global(vm, crash, word);
        if (lapse) {
            debug("boundary", "%s keeps a global reference to nothing", caller->module->name);
            boundary->dead_reference = crash_kept_pointer(crash, word, lapse);
            return;
        }
        if (is_stale(vm, crash, caller, word)) {
            debug("boundary", "%s keeps a local reference", caller->module->name);
            const struct java_class *class = object_class(vm, vm_word(vm, word->value, 0));
            bool is_others =
                handle_classify(vm, crash->stack, 0, word->value) == HANDLE_OTHERS_LOCAL;
            boundary->local_reference =
                crash_kept_pointer(crash, word, is_others ? LAPSE_OTHER_THREAD : LAPSE_LOCAL);
            boundary->local_reference.holds = class ? class->name : NULL;
            return;
        }
    }
    record_deleted_local(vm, crash);
}

void jni_examine_crash(struct vm *vm, const struct crash *crash)
{
    const struct native_frame *caller = crash_application_frame(crash);
    struct thread_clearance *clearance = failing_clearance(crash);
    if (!caller || !clearance)
        return;
    record_pending_exception(vm, crash, caller);
    if (caller == crash->top) {
        clearance->refused =
            clearance->clearance == CLEARANCE_FOREIGN && uses_null_environment(crash);
        return;
    }
    AUTO_VECTOR kept_words words = crash_kept_words(crash);
    record_lender(vm, crash, &words, clearance);
    record_references(vm, crash, caller, &words);
}
