#include "names/dialect.h"
#include "names/language.h"

#include <dwarf.h>

/* Registered since DWARF 5, and not yet in every dwarf.h. */
enum { LANG_CXX_17 = 0x2a, LANG_CXX_20 = 0x2b };

DEFINE_LANGUAGE(CXX) = {
    .title = "C++",
    .extensions = WORDS(".cpp", ".cc", ".cxx", ".C", ".hpp", ".tcc", ".cu"),
    .dwarf_codes = {DW_LANG_C_plus_plus, DW_LANG_C_plus_plus_03, DW_LANG_C_plus_plus_11,
                    DW_LANG_C_plus_plus_14, LANG_CXX_17, LANG_CXX_20},
};

DEFINE_DIALECT(cxx) = {
    .title = "the C++ runtime",
    .role = ROLE_SYSTEM,
    .modules = WORDS("libstdc++*", "libgcc_s*", "libc++.*", "libc++abi*"),
    .functions = WORDS("__cxa_*", "__cxxabiv1::*", "__gnu_cxx::__verbose*", "_Unwind_*",
                       "__gxx_personality*", "__clang_call_terminate", "std::terminate",
                       "std::__terminate", "std::rethrow_exception", "std::__throw_*",
                       "std::__glibcxx_assert_fail", "operator new*", "operator delete*",
                       "execute_native_thread_routine", "std::execute_native_thread_routine"),
    .parts =
        {
            [PART_ABORT] = WORDS("std::terminate", "std::__terminate", "__cxxabiv1::__terminate",
                                 "__cxa_throw", "__cxa_rethrow", "__cxa_call_terminate",
                                 "__cxa_pure_virtual", "__clang_call_terminate", "abort_message",
                                 "__gnu_cxx::__verbose_terminate_handler", "__gxx_personality_v0",
                                 "std::rethrow_exception", "std::__throw_*",
                                 "std::__glibcxx_assert_fail", "_Unwind_R*"),
            [PART_ALLOCATOR] = WORDS("operator new*", "operator delete*"),
            [PART_STARTUP] = WORDS("execute_native_thread_routine",
                                   "std::execute_native_thread_routine"),
        },
    .rules = RULES({.functions = WORDS("std::*", "__gnu_cxx::*", "__gthread_*"),
                    .role = ROLE_STANDARD},
                   {.files = WORDS("*/include/c++/*"), .role = ROLE_STANDARD}),
    .stack_setting = "`ulimit -s`, to a number and not to unlimited",
};
