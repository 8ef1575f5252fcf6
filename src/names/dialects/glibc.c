#include "names/interface.h"

static const struct interface glibc_interface = {
    .exits = WORDS("exit", "__GI_exit", "__run_exit_handlers")};

/* musl has the same names, where it has the functions at all. */
DEFINE_DIALECT(glibc) = {
    .title = "libc",
    .role = ROLE_SYSTEM,
    .modules = WORDS("libc.so*", "libc.a", "libc-2.*", "libpthread[.-]*", "libm.so*", "libm-2.*",
                     "libdl.so*", "libdl-2.*", "librt.so*", "librt-2.*", "ld-linux*", "ld-2.*",
                     "ld64.so*", "ld-musl*", "libc.musl*", "linux-vdso*", "linux-gate*",
                     "[[]vdso]*", "memfd:inquest-guard*"),
    .functions = WORDS("__libc_*", "__pthread_*", "pthread_*", "__lll_*", "lll_*", "__futex_*",
                       "futex_*", "_IO_*", "_dl_*", "__mem*", "__str*", "_int_malloc", "_int_free*",
                       "_int_realloc", "_int_memalign", "__restore_rt", "__kernel_*", "__new_sem_*",
                       "__condvar_*", "___pthread_*", "__run_exit_*", "__assert*", "__GI_*",
                       "__stack_chk_fail*", "__fortify_fail*", "__chk_fail", "__malloc_assert",
                       "abort", "raise", "malloc", "calloc", "realloc", "free", "posix_memalign",
                       "aligned_alloc", "malloc_printerr", "malloc_consolidate", "gsignal",
                       "memcpy", "memmove", "memset", "memcmp", "memchr", "strlen", "strnlen",
                       "strcpy", "strncpy", "strcat", "strncat", "strcmp", "strncmp", "strchr",
                       "strrchr", "strstr", "strdup", "printf", "[fs]printf", "snprintf",
                       "v[fs]printf", "vsnprintf", "__v*printf*", "__printf*", "outstring_func",
                       "puts", "fputs", "fread", "fwrite"),
    .sources = WORDS("*sysdeps/*", "malloc.c", "./malloc/*", "*nptl/*", "pthread_create.c",
                     "src/malloc/*", "src/thread/*"),
    .parts =
        {
            [PART_ABORT] = WORDS("raise", "gsignal", "abort", "kill", "tgkill", "pthread_kill*",
                                 "libc_message*", "libc_fatal", "libc_assert_fail", "__assert",
                                 "assert_fail*", "assert_perror_fail", "malloc_printerr*",
                                 "malloc_assert", "chk_fail", "fortify_fail*", "stack_chk_fail*",
                                 "kernel_vsyscall", "restore_sigs"),
            [PART_ALLOCATOR] = WORDS("malloc", "calloc", "realloc", "reallocarray", "free", "cfree",
                                     "memalign", "mid_memalign", "posix_memalign", "aligned_alloc",
                                     "libc_malloc*", "libc_calloc*", "libc_realloc*", "libc_free",
                                     "libc_memalign", "sysmalloc", "malloc_consolidate",
                                     "unlink_chunk", "munmap_chunk", "mremap_chunk", "malloc_trim",
                                     "int_malloc", "int_free*", "int_realloc", "int_memalign",
                                     "tcache_*"),
            [PART_STARTUP] = WORDS("_start", "_start_c", "libc_start_*", "start_thread", "clone",
                                   "clone3", "thread_start"),
            [PART_EXIT] = WORDS("exit", "run_exit_handlers"),
            [PART_WAITING] = WORDS("poll", "ppoll", "select", "pselect", "pause", "sleep", "usleep",
                                   "accept", "accept4", "waitpid", "wait4", "libc_poll",
                                   "libc_pause", "libc_accept*", "futex_abstimed_wait*",
                                   "futex_wait_cancelable", "pthread_cond_*", "epoll_*wait*",
                                   "nanosleep*", "clock_nanosleep*", "sigwait*",
                                   "sigtimedwait*", "sigsuspend", "sem_wait*", "sem_timedwait*",
                                   "new_sem_wait*", "do_futex_wait*", "timedwait_cp",
                                   "pthread_spin_lock"),
            [PART_TRAMPOLINE] = WORDS("restore_rt", "__restore", "kernel_rt_sigreturn",
                                      "kernel_sigreturn", "kernel_sigtramp_rt64", "sigacthandler",
                                      "default_rt_sa_restorer", "<signal handler called>"),
        },
    .rules = RULES({.functions = WORDS("_start"), .role = ROLE_SYSTEM, .part = PART_STARTUP},
                   {.files = WORDS("/usr/include/bits/*", "/usr/include/*-linux-*"),
                    .role = ROLE_STANDARD}),
    .settings = WORDS("LD_PRELOAD", "LD_LIBRARY_PATH", "GLIBC_TUNABLES", "MALLOC_ARENA_MAX",
                      "MALLOC_CHECK_", "MALLOC_PERTURB_"),
    .interface = &glibc_interface,
};

/* Its frames go by the names above. This is for its hooks, and for its name in a sentence. */
DEFINE_DIALECT(musl) = {.title = "musl"};
