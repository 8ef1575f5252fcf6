/*
 * A handle is the address of a slot: on the stack for a call's argument, and otherwise in a scope's
 * block. Once the call has returned, the slot goes to other uses.
 */
#include "runtimes/node/handles.h"

enum { HEAP_OBJECT_TAG = 1 };

/* A handle that is valid leads to no bad object, nor to one with a bad map. */
static bool led_to_fault(const struct crash *crash, uint64_t handle)
{
    const struct target_mapping *mapping = target_mapping_at(crash->target, handle);
    struct number pointer = crash->report->fault.base_value;
    if (!mapping || !mapping->writable || mapping->module || !pointer.value)
        return false;
    uint64_t object = target_u64(crash->target, handle);
    uint64_t map = target_u64(crash->target, object - HEAP_OBJECT_TAG);
    return object & HEAP_OBJECT_TAG && (object == pointer.value || map == pointer.value);
}

/* An argument's slot lies above the addon's frame for as long as it is valid. */
static bool is_of_returned_call(const struct crash *crash, uint64_t handle)
{
    uint64_t sp = crash_application_frame(crash)->sp;
    return handle < sp && crash_involves(crash, handle) &&
           target_mapping_at(crash->target, handle) == target_mapping_at(crash->target, sp);
}

void v8_find_stale_handle(const struct v8 *v8, const struct crash *crash)
{
    if (!crash_is_in_call_of(crash, v8->module))
        return;
    AUTO_VECTOR kept_words words = crash_kept_words(crash);
    vector_for_each (word, &words) {
        /* Node's own objects on the heap are within reach too, and hold handles lawfully. */
        if (!word->on_heap &&
            (led_to_fault(crash, word->value) || is_of_returned_call(crash, word->value))) {
            crash->report->boundary.local_reference = crash_kept_pointer(crash, word, LAPSE_LOCAL);
            return;
        }
    }
}
