/* The libraries of macOS and Windows, and the allocators that stand in for a system's malloc. */
#include "names/dialect.h"

DEFINE_DIALECT(darwin) = {
    .title = "libc",
    .role = ROLE_SYSTEM,
    .modules = WORDS("libsystem_*", "libSystem.*", "libdyld*", "dyld"),
    .parts =
        {
            [PART_ABORT] = WORDS("kill", "__abort", "assert_rtn"),
            [PART_ALLOCATOR] = WORDS("malloc_error_break", "malloc_report", "malloc_vreport",
                                     "malloc_zone_*", "szone_*", "nanov2_*"),
            [PART_STARTUP] = WORDS("start", "thread_start", "pthread_start", "pthread_body"),
            [PART_WAITING] = WORDS("poll", "select", "accept", "sleep", "usleep", "nanosleep",
                                   "wait4", "sigwait", "sigsuspend", "kevent", "psynch_cvwait",
                                   "mach_msg*", "workq_kernreturn", "semaphore_wait*"),
            [PART_TRAMPOLINE] = WORDS("sigtramp"),
        },
};

DEFINE_DIALECT(windows) = {
    .title = "Windows",
    .role = ROLE_SYSTEM,
    .modules = WORDS("ntdll.dll", "[kK][eE][rR][nN][eE][lL]*.[dD][lL][lL]", "msvcr*", "MSVCR*",
                     "ucrtbase*", "VCRUNTIME*", "vcruntime*"),
    .parts =
        {
            [PART_ALLOCATOR] = WORDS("RtlFreeHeap*", "RtlAllocateHeap*",
                                     "RtlReportCriticalFailure*"),
            [PART_STARTUP] = WORDS("BaseThreadInitThunk", "RtlUserThreadStart"),
            [PART_TRAMPOLINE] = WORDS("KiUserExceptionDispatcher"),
        },
};

DEFINE_DIALECT(allocators) = {
    .title = "the allocator",
    .role = ROLE_SYSTEM,
    .part = PART_ALLOCATOR,
    .modules = WORDS("libjemalloc*", "libtcmalloc*", "libmimalloc*", "libsnmalloc*"),
    .rules = RULES(
        {.functions = WORDS("je_*", "tcmalloc::*"), .role = ROLE_SYSTEM, .part = PART_ALLOCATOR}),
};
