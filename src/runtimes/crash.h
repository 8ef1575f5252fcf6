/* The native stack of the thread that crashed, for those who look for the reason. */
#pragma once

#include "runtimes/runtime.h"

struct crash {
    struct target *target;
    struct report *report;
    const struct stack *stack;
    const struct native_frame *top, *end; /* from the frame that faulted to past the outermost */
    struct registers registers;           /* at the fault */
    address_list operands;                /* see crash_find_operands() */
    uint64_t dying_object; /* the static one whose destructor exit() is running; or 0 */
};

/* Whether a module, which may be NULL, is a file of neither the system, a runtime nor an FFI. */
bool module_is_application(const struct target_module *module);

/* The innermost frame in such a module, or NULL. */
const struct native_frame *crash_application_frame(const struct crash *crash);

/* What is known of a frame's registers; NULL far out on a deep stack. */
const struct registers *crash_registers(const struct crash *crash,
                                        const struct native_frame *frame);

/* The addresses that a frame's function has named on its way to where it is; a heap vector. */
address_list crash_references(const struct crash *crash, const struct native_frame *frame);

/* A word that the application's innermost functions may have kept from an earlier call. */
struct kept_word {
    uint64_t place, value;
    bool on_heap;
};
typedef VECTOR(struct kept_word) kept_words;

/*
 * The static variables that those functions name; then the first fields of the allocated objects
 * that such a variable, a register or a slot of their frames points at; then those of the objects
 * that these fields point at. A heap vector.
 */
kept_words crash_kept_words(const struct crash *crash);

/* The word as a report has it, with its variable's name. */
struct kept_pointer crash_kept_pointer(const struct crash *crash, const struct kept_word *word,
                                       enum lapse lapse);

/*
 * The values that the code which failed was working with, as a heap vector: it has them in
 * registers, and not merely because the application's function that called it does.
 */
address_list crash_find_operands(const struct crash *crash);
bool crash_involves(const struct crash *crash, uint64_t operand);

/* Whether the fault is in a call that the application made of a function of this module. */
bool crash_is_in_call_of(const struct crash *crash, const struct target_module *module);

/* The name of the variable at an address, in the report's arena; or NULL. */
const char *crash_variable(const struct crash *crash, uint64_t address);
