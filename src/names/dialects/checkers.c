/* Tools that check a program as it runs. Their stand-ins for libc's functions top its stacks. */
#include "names/dialect.h"

DEFINE_DIALECT(sanitizers) = {
    .title = "the sanitizer",
    .role = ROLE_SYSTEM,
    .modules = WORDS("lib[atl]san.*", "libubsan.*", "libhwasan.*", "*clang_rt.*"),
    .sources = WORDS("*/libsanitizer/*", "*compiler-rt/lib/*", "*/sanitizer_common/*", "asan_*.cpp",
                     "asan_*.cc", "hwasan_*.cpp", "*/asan_*.cpp", "*/asan_*.cc", "*\\asan_*.cpp",
                     "*tsan_interceptors*", "asan_*.cpp.o"),
    /* clang links them into the program. */
    .rules = RULES({.functions = WORDS("__interceptor_*", "___interceptor_*", "__[atml]san[_:]*",
                                       "__ubsan[_:]*", "__hwasan[_:]*", "__sanitizer[_:]*",
                                       "asan_thread_start", "printf_common", "scanf_common"),
                    .role = ROLE_SYSTEM},
                   {.functions = WORDS("fuzzer::*"), .role = ROLE_SYSTEM, .package = "libFuzzer"}),
};

DEFINE_DIALECT(valgrind) = {
    .title = "Valgrind",
    .role = ROLE_SYSTEM,
    .modules = WORDS("vgpreload_*"),
    .sources = WORDS("*vg_replace_*.c", "*[dg][rg]*_intercepts.c", "*mc_replace_strmem.c"),
};
