/* musl prints a failed assertion and keeps no copy, but what it printed it from is on the stack. */
#pragma once

#include "runtimes/runtime.h"

/* Whether the frame is __assert_fail's, by the format that its code names. */
bool musl_is_failed_assertion(struct target *target, const struct native_frame *frame);

/* Adds the message of such a frame to the report, if its parts can still be found. */
void musl_record_assertion(struct target *target, const struct native_frame *frame,
                           struct report *report);
