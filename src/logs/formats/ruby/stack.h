/*
 * The three stacks of Ruby's crash report, and how they make one. The Ruby level backtrace has
 * the methods' names. The control frames say where C called into Ruby: each native vm_exec runs
 * the control frames up to and including the next one marked FINISH. The C level backtrace has
 * the vm_exec frames themselves, unless the binary is stripped of them.
 */
#pragma once

#include "report/report.h"

struct control_frame {
    struct frame frame; /* a C function's name, or the place of Ruby code, or neither */
    bool finishes;
};

/* Start with a zeroed one. */
struct ruby_stack {
    VECTOR(struct control_frame) control; /* innermost first */
    struct thread backtrace;              /* in the order of the log */
};

/* Whether the line is a control frame, or one of the Ruby level backtrace. */
bool ruby_stack_read_control_frame(struct ruby_stack *stack, struct report *report,
                                   struct slice line);
bool ruby_stack_read_backtrace(struct ruby_stack *stack, struct report *report, struct slice line);

/* Puts the Ruby frames among the thread's native ones. */
void ruby_stack_merge(struct ruby_stack *stack, struct report *report, struct thread *thread);
