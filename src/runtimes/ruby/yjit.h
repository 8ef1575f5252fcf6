/* YJIT's code on x86-64. ZJIT, and YJIT on AArch64, keep a frame pointer and need no help. */
#pragma once

#include "runtimes/ruby/threads.h"

/* As `step` of runtimes/runtime.h. On another processor it returns false. */
bool ruby_step_yjit(struct ruby *ruby, const struct ruby_thread *thread,
                    struct registers *registers);
