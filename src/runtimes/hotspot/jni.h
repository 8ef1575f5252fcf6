/* What the VM can say of a crash in or under JNI. */
#pragma once

#include "runtimes/crash.h"
#include "runtimes/hotspot/vm.h"

enum clearance jni_clearance(const struct vm *vm, const struct target_thread *thread);

/* Records a pending exception, a local reference that was kept, and another thread's JNIEnv. */
void jni_examine_crash(struct vm *vm, const struct crash *crash);
