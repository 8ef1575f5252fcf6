/* JNI's references, each of which is the address of a slot that holds an object. */
#pragma once

#include "runtimes/hotspot/vm.h"
#include "runtimes/runtime.h"

enum handle_kind {
    HANDLE_NONE,         /* no reference, or a global one that is good */
    HANDLE_LOCAL,        /* its slot is in use, though perhaps by another reference now */
    HANDLE_LAPSED_LOCAL, /* its slot is not in use */
    HANDLE_OTHERS_LOCAL, /* its slot is another thread's */
    HANDLE_DELETED_LOCAL,
    HANDLE_DELETED_GLOBAL,
    HANDLE_CLEARED_WEAK,
};

/* What a value is to the thread of this stack, whose native method has its arguments above `sp`. */
enum handle_kind handle_classify(const struct vm *vm, const struct stack *stack, uint64_t sp,
                                 uint64_t value);

/* Whether an address is in the VM's own records of local references, which point at their slots. */
bool handle_is_vms_own(const struct vm *vm, uint64_t address);
