/*
 * The root causes of crashes at a boundary: between two libraries, or between native code and a
 * runtime. They go by the report's `boundary`, by its stacks, and by each dialect's interface.
 */
#pragma once

#include "diagnose/root_cause.h"
#include "names/interface.h"

root_cause_rule overwritten_root_cause;                          /* overwritten.c */
root_cause_rule unloaded_root_cause, unloaded_unseen_root_cause; /* unloaded.c */
root_cause_rule replaced_handler_root_cause;                     /* handler.c */
root_cause_rule exit_root_cause;                                 /* exit.c */
root_cause_rule forbidden_call_root_cause;                       /* calls.c */
root_cause_rule stale_reference_root_cause, pending_exception_root_cause,
    reference_count_root_cause;                /* references.c */
root_cause_rule collected_callback_root_cause; /* callback.c */
root_cause_rule second_copy_root_cause, wrong_library_root_cause,
    symbol_clash_root_cause; /* linking.c */
root_cause_rule truncated_pointer_root_cause, small_stack_root_cause,
    misaligned_root_cause; /* machine.c */

/* These mention what is amiss, but is not shown to have caused the crash. */
advice_rule overwritten_advice, symbol_clash_advice, pending_exception_advice;

/* The frame of an FFI that failed, or that called the runtime's function that did; or NULL. */
const struct frame *find_carrier(const struct judgement *judgement); /* bystanders.c */

/* The rest, in common.c, is what the rules share. */

/* A call from native code into a runtime, in which a thread still is. */
struct runtime_call {
    const struct dialect *runtime; /* NULL if there is no such call */
    const struct frame *entry;     /* the runtime's outermost frame in it */
    const struct frame *caller;    /* NULL where it has left the stack by a tail call */
    const char *function;          /* that was called; it may have jumped to that of `entry` */
    bool runs_managed_code;
};

struct runtime_call find_runtime_call(const struct judgement *judgement,
                                      const struct thread *thread);
/* The report's fact of that thread and runtime; all zeroes if it has none. */
struct thread_clearance find_clearance(const struct judgement *judgement,
                                       const struct thread *thread, const struct dialect *runtime);

/* Whether it is native code of the user's or of a library's. */
bool frame_is_native_application(const struct frame *frame);
/* The innermost such frame, or NULL. */
const struct frame *thread_native_frame(const struct thread *thread);
/* The first frame from `first` on with a function of one of the patterns, or NULL. */
const struct frame *thread_find_function(const struct thread *thread, const struct frame *first,
                                         const char *const *patterns);

/* Whether the process died of its own doing, and not of a signal or a shortage. */
bool is_own_crash(const struct judgement *judgement);

/* The runtime that has said that this is the root cause, or NULL. */
const struct dialect *find_complaint(const struct judgement *judgement, enum root_cause root_cause);

/* "parse_row in libcsv.so", or "libcsv.so" for a nameless frame, or `otherwise` for NULL. */
const char *say_code(const struct judgement *judgement, const struct frame *frame,
                     const char *otherwise);
/* The file's name of a frame that may be NULL; or NULL. */
const char *frame_file_name(const struct frame *frame);

/* The fix in the terms of the nearest FFI or runtime on the failing stack, or else `in_c`. */
const char *fix_for_caller(const struct judgement *judgement, enum root_cause root_cause,
                           const char *in_c);
