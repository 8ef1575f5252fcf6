/*
 * Virtual threads, from JDK 21. One that is mounted is shown as its carrier. The others are objects
 * on the heap, which the JDK's thread containers keep track of.
 */
#pragma once

#include "runtimes/hotspot/threads.h"

/* What a virtual thread's state means. Each JDK numbers the states anew. */
struct virtual_state {
    const char *name;
    uint32_t status; /* as for a platform thread */
    bool ready;      /* all that it lacks is a carrier */
};

/* Fills `now.virtual_threads` with those that are not mounted, once for each stop. */
void virtual_threads_read(struct vm *vm);

bool thread_object_is_virtual(struct vm *vm, uint64_t object);
struct virtual_state virtual_thread_state(struct vm *vm, uint64_t object);

/* The virtual thread that is mounted on a platform thread, or 0. */
uint64_t virtual_thread_on(struct vm *vm, const struct java_thread *carrier);

/* The unmounted one whose Thread.threadId() this is, or 0. */
uint64_t virtual_thread_with_id(struct vm *vm, uint64_t id);

/* The ObjectMonitor that an unmounted one is blocked or waits on, from JDK 24; or 0. */
uint64_t virtual_thread_monitor(struct vm *vm, uint64_t object);

/* The id by which the report knows any java.lang.Thread; 0 if it is not alive. */
int64_t thread_object_id(struct vm *vm, uint64_t object);
