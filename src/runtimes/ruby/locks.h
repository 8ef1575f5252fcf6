/*
 * What a thread or a fiber holds and waits for in Ruby's terms: the VM lock, a Mutex (and so a
 * Monitor), a Queue, a ConditionVariable, or the end of another thread.
 */
#pragma once

#include "runtimes/ruby/state.h"

void ruby_describe_locks(struct ruby_state *state, const struct ruby_thread *source,
                         struct thread *thread);
void ruby_describe_fiber_locks(struct ruby_state *state, const struct ruby_fiber *fiber,
                               struct thread *thread);
