/* The collections in which the JDK keeps threads and jobs. */
#pragma once

#include "runtimes/hotspot/vm.h"

/*
 * The members of a ConcurrentHashMap's key set, or of a blocking queue, in a heap vector and in no
 * particular order. Empty for any other object.
 */
address_list collection_members(struct vm *vm, uint64_t collection);
