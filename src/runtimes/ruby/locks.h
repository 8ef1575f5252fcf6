/*
 * What a thread holds and waits for in Ruby's terms: the VM lock, a Mutex (and so a Monitor), or
 * the end of another thread.
 */
#pragma once

#include "runtimes/ruby/threads.h"

void ruby_describe_locks(struct ruby *ruby, const struct ruby_threads *threads,
                         const struct ruby_thread *source, struct thread *thread);
