#include "names/dialect.h"
#include "names/language.h"

DEFINE_LANGUAGE(RUBY) = {
    .title = "Ruby",
    .sentry_platform = "ruby",
    .colour = "pink",
    .extensions = WORDS(".rb"),
};

#define STANDARD_LIBRARY .role = ROLE_STANDARD, .package = "Ruby's standard library"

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
    .rules = RULES({LANGUAGE_RUBY, .native_method = true, STANDARD_LIBRARY},
                   {LANGUAGE_RUBY, .files = WORDS("<internal:*", "*/lib/ruby/[0-9].*"),
                    STANDARD_LIBRARY},
                   {LANGUAGE_RUBY, .functions = WORDS("wait", "sleep", "select", "Kernel#sleep"),
                    .part = PART_WAITING},
                   {.functions = WORDS("die"), .files = WORDS("error.c"), .part = PART_ABORT}),
    .settings = WORDS("RUBYOPT", "RUBY_YJIT_ENABLE"),
    .stack_setting = "`RUBY_THREAD_MACHINE_STACK_SIZE`",
};
