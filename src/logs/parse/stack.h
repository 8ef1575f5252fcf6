/*
 * Building stacks from a log's lines, within limits. A parser need not check for a limit: past one
 * the report gets a note, and what it returns can still be filled in.
 */
#pragma once

#include "report/report.h"

#define WATCHDOG_THREAD "NCCL watchdog"

enum { LOG_THREAD_LIMIT = 50000, LOG_FRAME_LIMIT = 10000 };

/* Past the limit, each new thread takes the place of the last, unless that one failed. */
__attribute__((returns_nonnull)) struct thread *log_add_thread(struct report *report);

/*
 * Adds a copy of the frame, marked as found in a log. Past the limit, frames in the middle of the
 * stack give way, so that both of its ends remain.
 */
struct frame *log_add_frame(struct report *report, struct thread *thread, struct frame frame);

void log_add_heap_frame(struct report *report, struct heap_call *call, struct frame frame);

/* For a stack that the log lists outermost first. */
void log_reverse_frames(struct thread *thread);

/*
 * Marks the crash handler's frames on a stack that a signal handler took of itself. The trampoline
 * is the frame before the one at the thread's program counter; failing that, what the names show;
 * failing that, the first unnamed frame of libc, if it comes early enough.
 */
void log_mark_handler(struct thread *thread);

/*
 * A function that gives up may call others to print a stack or to trap, such as wait4() for a
 * debugger. Marks those as the handler's, so that they are not blamed.
 */
void log_mark_abort_helpers(struct thread *thread);

/* Marks the frame at `index` as the trampoline, and it and all before it as the handler's. */
void log_mark_handler_through(struct thread *thread, size_t index);
