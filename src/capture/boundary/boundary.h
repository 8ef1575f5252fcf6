/*
 * The collectors of a report's `boundary`. They run only for a crash, and start from the failing
 * stack, so that their cost does not grow with the process. Each has a file of its own.
 */
#pragma once

#include "runtimes/crash.h"

/* symbols.c: a symbol of a library on the stack that the loader bound to a stranger. */
void symbols_examine(const struct crash *crash);
/* places.c: a library on the stack that stands in for the one that its user came with. */
void places_examine(const struct crash *crash);
/* overwritten.c: libraries whose files were written after they were loaded. */
void overwritten_examine(const struct crash *crash);
/* callback.c: the FFI's closure that native code has just called. */
void callback_examine(const struct crash *crash);
/* handler.c: who had a fault whose handler is no longer on the stack. */
void handler_examine(const struct crash *crash);
/* pointer.c: what a bad pointer of 32 bits was before. */
void pointer_examine(const struct crash *crash);
/* tail_call.c: the runtime's function that native code called, if that has left the stack. */
void tail_call_examine(const struct crash *crash);
/* fatal_error.c: the message that was passed to a runtime's function for giving up. */
void fatal_error_examine(const struct crash *crash);
