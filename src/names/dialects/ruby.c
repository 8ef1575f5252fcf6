#include "names/interface.h"
#include "names/language.h"

#include <signal.h>

DEFINE_LANGUAGE(RUBY) = {
    .title = "Ruby",
    .sentry_platform = "ruby",
    .colour = "pink",
    .extensions = WORDS(".rb"),
};

#define STANDARD_LIBRARY .role = ROLE_STANDARD, .package = "Ruby's standard library"

static const struct interface ruby_interface = {
    .title = "Ruby's C API",
    .lock = "the GVL",
    .language = LANGUAGE_RUBY,
    .functions = WORDS("rb_*", "ruby_x*alloc*", "ruby_xfree"),
    .unrestricted = WORDS("rb_thread_call_with*", "rb_nogvl", "rb_nativethread_*", "rb_native_*",
                          "rb_postponed_job_*", "rb_st_*", "rb_bug*"),
    .unlocking = WORDS("rb_nogvl", "rb_thread_call_without_gvl*", "rb_thread_io_blocking_*"),
    .relocking = WORDS("rb_thread_call_with_gvl"),
    .exits = WORDS("ruby_cleanup", "rb_ec_cleanup", "ruby_finalize", "ruby_vm_destruct"),
    .fatal_errors = WORDS("rb_bug"),
    .exposes_objects = true,
    .deliberate_faults = FAULT_MANAGED_OVERFLOW | FAULT_RUNTIME_OVERFLOW,
    .complaints = COMPLAINTS({ROOT_CAUSE_WRONG_THREAD, "is called from non-ruby thread"},
                             {ROOT_CAUSE_WRONG_THREAD, "is called by non-ruby thread"}),
    .fixes = FIXES(
        {ROOT_CAUSE_LOCK_NOT_HELD,
         "Use Ruby objects only before and after `rb_thread_call_without_gvl`, or take the GVL "
         "back with `rb_thread_call_with_gvl`."},
        {ROOT_CAUSE_WRONG_THREAD,
         "Only a thread that Ruby started may call it: hand the work to one through a queue, "
         "or start this one with `rb_thread_create`."},
        {ROOT_CAUSE_STALE_REFERENCE,
         "Tell the collector of that VALUE: with `rb_gc_register_address` for a variable, or "
         "`rb_gc_mark` in the mark function of the object that has it."},
        {ROOT_CAUSE_CRASH_AT_EXIT, "Stop this thread and join it in an `at_exit` block."},
        {ROOT_CAUSE_TRUNCATED_POINTER,
         "Convert the pointer with `ULL2NUM` and `NUM2ULL`, not with `INT2NUM` and `NUM2INT`."},
        {ROOT_CAUSE_SMALL_STACK, "Set RUBY_THREAD_MACHINE_STACK_SIZE=8388608, or for a fiber "
                                 "RUBY_FIBER_MACHINE_STACK_SIZE."}),
};

DEFINE_DIALECT(ruby) = {
    .title = "Ruby",
    .role = ROLE_RUNTIME,
    .modules = WORDS("libruby*", "monitor.so", "x64-msvcrt-ruby*"),
    .programs = WORDS("ruby"),
    .functions = WORDS("rb_*", "ruby_*", "vm_exec*", "vm_call*", "vm_sendish*", "vm_yield*",
                       "invoke_block*"),
    .parts =
        {
            [PART_ABORT] = WORDS("rb_bug", "rb_bug_errno", "rb_bug_without_die*", "die"),
            [PART_EXIT] = WORDS("ruby_cleanup", "rb_ec_cleanup", "rb_exec_end_proc"),
            [PART_HANDLER] = WORDS("sigsegv", "sigbus", "sigill", "sigabrt", "rb_vm_bugreport",
                                   "rb_print_backtrace", "rb_bug_context",
                                   "rb_bug_for_fatal_signal"),
        },
    .crash_exit = {{1}, SIGVTALRM},
    .rules = RULES({LANGUAGE_RUBY, .native_method = true, STANDARD_LIBRARY},
                   {LANGUAGE_RUBY, .files = WORDS("<internal:*", "*/lib/ruby/[0-9].*"),
                    STANDARD_LIBRARY},
                   {LANGUAGE_RUBY, .functions = WORDS("wait", "sleep", "select", "Kernel#sleep"),
                    .part = PART_WAITING},
                   {.files = WORDS("*/include/ruby-[0-9]*/*", "*/include/*/ruby-[0-9]*/*",
                                   "*/include/ruby/internal/*"),
                    .role = ROLE_STANDARD,
                    .package = "ruby.h"},
                   {.functions = WORDS("die"), .files = WORDS("error.c"), .part = PART_ABORT}),
    .settings = WORDS("RUBYOPT", "RUBY_YJIT_ENABLE"),
    .stack_setting = "`RUBY_THREAD_MACHINE_STACK_SIZE`",
    .interface = &ruby_interface,
};
