/*
 * The objects of one class, found by their headers in a pass over the Java heap. That needs no
 * knowledge of the collector, but it also finds dead objects, and the old copies of moved ones.
 */
#pragma once

#include "runtimes/hotspot/class.h"

/* A heap vector. Of a very large heap only the start is searched. The class may be NULL. */
address_list instances_find(struct vm *vm, const struct java_class *class);
