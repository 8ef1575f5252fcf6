/*
 * The control frames of one execution context: a thread's, or its running fiber's. Each call of the
 * native vm_exec runs a group of them, from the one that it was called for inwards.
 */
#pragma once

#include "runtimes/ruby/vm.h"

struct ruby_frame {
    struct frame shown;
    uint64_t iseq, pc, environment; /* iseq is 0 for a C function */
    uint64_t self;
    bool is_core; /* a C function, or a core method that is written in Ruby */
    size_t group; /* 0 for the innermost */
};

struct ruby_frames {
    VECTOR(struct ruby_frame) list; /* innermost first, in the scratch arena */
    size_t groups;                  /* frames after the last group run outside any vm_exec */
    bool complete;
};

struct ruby_frames ruby_read_frames(struct ruby *ruby, uint64_t context);

/* The environment of the scope around a block's; 0 for a method's own. */
uint64_t ruby_enclosing_environment(struct ruby *ruby, uint64_t environment);

/* Whether it is that of the frame with which a stack begins. */
bool ruby_environment_is_dummy(struct ruby *ruby, uint64_t environment);

/* Whether it is a method with one of these names, which from 3.4 its label has a class before. */
bool ruby_frame_calls(const struct ruby_frame *frame, const char *const *methods);
