/* What the logs of all JVMs have in common: the names of methods, stack lines and locks. */
#pragma once

#include "report/report.h"

/* "pkg.Class.method", without the signature that may follow it; NULL if the text is no method. */
const char *java_method_name(struct report *report, struct slice name);

/* Adds the frame of a line such as "at pkg.Class.method(Class.java:7)"; NULL if it is none. */
struct frame *java_read_frame(struct report *report, struct thread *thread, struct slice line);
/* The same, without the "at". */
struct frame *java_read_call(struct report *report, struct thread *thread, struct slice text);

/* The lock of the object at `address`: its monitor, or else a java.util.concurrent lock. */
struct lock java_lock(struct report *report, bool is_monitor, uint64_t address, struct slice class);

/* Takes a state in any JVM's words. "Runnable" also covers waiting in a socket, so says nothing. */
void java_set_state(struct thread *thread, const char *state);

/* Whether threads park on objects of this class to wait for work, and not for another thread. */
bool java_is_idle_parker(struct slice class);

/* Records that the thread holds the lock, unless that is known or the thread still waits for it. */
void java_hold(struct report *report, struct thread *thread, struct lock lock);

/* Records an OutOfMemoryError, with the JVM's words on what ran out, as the incident. */
void java_set_out_of_memory(struct report *report, struct slice detail);

/* Fills in the samples of each thread that the dump before this one has too. */
void java_compare_dumps(const struct report *earlier, struct report *later);
