/*
 * Puts a thread's Ruby frames among its native ones.
 *
 * vm_exec has no name in a stripped Ruby. But each call of it, like each rb_ensure or rb_protect,
 * links a tag on the machine's stack into a list, and the tags of vm_exec can be told from the
 * rest.
 */
#pragma once

#include "runtimes/ruby/threads.h"

void ruby_interleave(struct ruby *ruby, const struct ruby_thread *thread, struct stack *stack);
