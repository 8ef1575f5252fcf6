/* The native stack of the thread that crashed, for those who look for the reason. */
#pragma once

#include "runtimes/runtime.h"

struct crash {
    struct target *target;
    struct report *report;
    const struct stack *stack;
    const struct native_frame *top, *end; /* from the frame that faulted to past the outermost */
    struct registers registers;           /* at the fault */
};

/* Whether a module, which may be NULL, is a file of neither the system, a runtime nor an FFI. */
bool module_is_application(const struct target_module *module);

/* The innermost frame in such a module, or NULL. */
const struct native_frame *crash_application_frame(const struct crash *crash);

/* The addresses that a frame's function has named on its way to where it is; a heap vector. */
address_list crash_references(const struct crash *crash, const struct native_frame *frame);

/* The name of the variable at an address, in the report's arena; or NULL. */
const char *crash_variable(const struct crash *crash, uint64_t address);
