/*
 * The rules that know the JVM. jvm.c lists them; docs/jvm-crashes.md says what each finds. They
 * apply to the JVM's own logs, which say much of the VM and the machine that nothing else does.
 */
#pragma once

#include "diagnose/rule.h"

verdict_rule java_memory_verdict, native_memory_verdict; /* memory.c */

advice_rule compiler_advice, collector_advice, generated_code_advice, unsafe_advice,
    native_library_advice, mapped_jar_advice, agent_advice; /* blame.c */
advice_rule successive_dumps_advice;                        /* dumps.c */
advice_rule signature_advice;                               /* signatures.c */
advice_rule emulation_advice, musl_advice, earlier_errors_advice, replaced_files_advice,
    vm_state_advice, flags_advice, machine_advice, release_advice; /* environment.c */

/* The last of the JVM's options that starts with the prefix, which is the one in force; or NULL. */
const char *jvm_option(const struct judgement *judgement, const char *prefix);
/* How far the Java heap may grow. */
struct number jvm_heap_limit(const struct judgement *judgement);

/* 8 and 191 for 1.8.0_191, 17 and 12 for 17.0.12; zeroes if unknown. */
struct java_release {
    uint64_t feature, update;
};
struct java_release jvm_release(const struct judgement *judgement);

/* The first module with any of the words in its path, or NULL. */
const char *jvm_find_module(const struct judgement *judgement, const char *const *words);
/* The innermost frame of the failing thread whose name holds any of the words, or NULL. */
const struct frame *jvm_find_frame(const struct judgement *judgement, const char *const *words);

/* The same among the innermost few calls, whatever was inlined into them. */
const struct frame *jvm_find_top_frame(const struct judgement *judgement, const char *const *words);

bool jvm_is_32_bit(const struct judgement *judgement);
/* Whether the JVM crashed by itself: it neither ran out of memory, nor was it sent a signal. */
bool jvm_has_faulted(const struct judgement *judgement);
