/* The VM's log of the last exceptions that it threw itself, which hs_err files print. */
#pragma once

#include "runtimes/hotspot/vm.h"

struct thrown {
    double seconds;          /* since the VM started */
    struct slice class_name; /* "java/lang/OutOfMemoryError" */
    uint64_t object;         /* where it was then; a collection may have moved or freed it since */
};
typedef VECTOR(struct thrown) thrown_list;

/* Oldest first, in the snapshot's arena. */
thrown_list events_list_exceptions(struct vm *vm);
