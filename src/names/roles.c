/* The functions that are the same in every crash: handlers, abort, the allocator, start-up. */
#include "names/roles.h"

/* glibc gives one function several names: raise, __GI_raise, __libc_malloc, __GI___libc_free. */
static struct slice plain_name(const struct frame *frame)
{
    struct slice name = frame_is_managed(frame) ? SLICE("") : slice_of(frame->function);
    while (slice_skip(&name, "_") || slice_skip(&name, "GI_") || slice_skip(&name, "libc_"))
        continue;
    return name;
}

bool frame_is_abort_path(const struct frame *frame)
{
    struct slice name = plain_name(frame);
    return slice_is_any(
               name, WORDS("raise", "gsignal", "abort", "kill", "tgkill", "message", "message_impl",
                           "message_wrapper", "fatal", "assert", "malloc_printerr", "malloc_assert",
                           "chk_fail", "kernel_vsyscall", "std::terminate", "cxxabiv1::__terminate",
                           "std::__terminate", "cxa_throw", "cxa_rethrow", "cxa_call_terminate",
                           "cxa_pure_virtual", "clang_call_terminate", "abort_message",
                           "gnu_cxx::__verbose_terminate_handler", "gxx_personality_v0",
                           "std::rethrow_exception", "os::abort", "os::die", "die", "fatal_error",
                           "fatal_error_exit", "qFatal", "qAbort", "qt_message_fatal",
                           "QMessageLogger::fatal", "qt_assert", "qt_assert_x", "rust_panic",
                           "g_log", "g_logv", "g_log_structured", "g_log_structured_standard",
                           "g_log_structured_array", "g_log_writer_default", "g_log_abort",
                           "g_assert_warning", "rust_begin_unwind")) ||
           slice_starts_with_any(
               name, WORDS("pthread_kill", "assert_fail", "assert_perror_fail", "assert_rtn",
                           "fortify_fail", "stack_chk_fail", "std::__throw_",
                           "std::__glibcxx_assert_fail", "Unwind_R", "Py_FatalError", "rb_bug",
                           "report_vm_", "report_fatal", "report_should_not_",
                           "VMError::", "g_assertion_message", "google::LogMessage",
                           "std::panicking::", "core::panicking::", "std::process::abort"));
}

bool frame_is_allocator(const struct frame *frame)
{
    struct slice name = plain_name(frame);
    return string_starts_with_any(path_basename(frame->module), "libjemalloc", "libtcmalloc",
                                  "libmimalloc") ||
           slice_is_any(name, WORDS("malloc", "calloc", "realloc", "reallocarray", "free", "cfree",
                                    "memalign", "mid_memalign", "posix_memalign", "aligned_alloc",
                                    "sysmalloc", "malloc_consolidate", "malloc_printerr",
                                    "unlink_chunk", "munmap_chunk", "mremap_chunk", "malloc_trim",
                                    "malloc_error_break", "malloc_report", "malloc_vreport")) ||
           slice_starts_with_any(name, WORDS("int_malloc", "int_free", "int_realloc",
                                             "int_memalign", "tcache_", "operator new",
                                             "operator delete", "je_", "tcmalloc::", "szone_",
                                             "nanov2_", "malloc_zone_", "RtlFreeHeap",
                                             "RtlAllocateHeap", "RtlReportCriticalFailure"));
}

bool frame_is_startup(const struct frame *frame)
{
    struct slice name = plain_name(frame);
    if (slice_is(name, "start"))
        return frame->function[0] == '_' || string_contains(frame->module, "dyld");
    return slice_is_any(name, WORDS("start_main", "start_main_impl", "start_call_main",
                                    "start_thread", "clone", "clone3", "thread_start",
                                    "pthread_start", "pthread_body", "BaseThreadInitThunk",
                                    "RtlUserThreadStart", "execute_native_thread_routine"));
}

bool frame_is_waiting(const struct frame *frame)
{
    if (frame->language == LANGUAGE_JAVA)
        return string_contains_any(frame->function, "Object.wait", "Unsafe.park", "Thread.sleep",
                                   "waitForReferencePendingList", "EPoll.wait", ".epollWait",
                                   ".socketAccept", "Net.accept", "Net.poll", ".accept0");
    if (frame_is_managed(frame))
        return string_is_any(frame->function, "wait", "sleep", "select", "poptask", "Kernel#sleep");
    struct slice name = plain_name(frame);
    return slice_is_any(name, WORDS("poll", "ppoll", "select", "pselect", "pause", "sleep",
                                    "usleep", "accept", "accept4", "kevent", "waitpid", "wait4")) ||
           slice_starts_with_any(name, WORDS("futex_abstimed_wait", "futex_wait_cancelable",
                                             "pthread_cond_", "epoll_", "nanosleep",
                                             "clock_nanosleep", "sigwait", "sigtimedwait",
                                             "sigsuspend", "sem_wait", "sem_timedwait",
                                             "new_sem_wait", "do_futex_wait", "psynch_cvwait",
                                             "mach_msg", "workq_kernreturn", "semaphore_wait"));
}

bool frame_is_library_code(const struct frame *frame)
{
    if (frame->language == LANGUAGE_JAVA)
        return string_starts_with_any(frame->function, "java.", "jdk.", "sun.");
    if (frame->language == LANGUAGE_PYTHON)
        return string_starts_with(frame->file, "<frozen ") ||
               (string_contains(frame->file, "/lib/python3") &&
                !string_contains(frame->file, "-packages/"));
    if (frame->language == LANGUAGE_JULIA)
        return string_starts_with(frame->file, "./") ||
               string_contains(frame->file, "/share/julia/") ||
               string_is_any(frame->file, "task.jl", "lock.jl", "condition.jl", "channels.jl",
                             "asyncevent.jl");
    if (frame->language == LANGUAGE_RUBY)
        return frame->native_method || string_starts_with(frame->file, "<internal:");
    return string_starts_with_any(frame->function, "std::", "__gnu_cxx::", "__gthread_") ||
           string_starts_with(frame->file, "/usr/include/");
}

static bool frame_can_be_blamed(const struct frame *frame)
{
    return !frame->handler && (frame->function || frame->module) &&
           frame_owner(frame).role != ROLE_SYSTEM && !frame_is_abort_path(frame) &&
           !frame_is_allocator(frame) && !frame_is_startup(frame) &&
           (frame_is_managed(frame) || !frame_is_library_code(frame));
}

const struct frame *thread_blamed_frame(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (frame_can_be_blamed(frame))
            return frame;
    return NULL;
}

const struct frame *thread_user_frame(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (frame_can_be_blamed(frame) && frame_owner(frame).role == ROLE_USER &&
            !frame_is_library_code(frame))
            return frame;
    return NULL;
}

bool thread_is_launcher(const struct thread *thread)
{
    return lock_is_join(&thread->waits_for) && !thread_user_frame(thread);
}

static bool frame_is_trampoline(const struct frame *frame)
{
    return frame->trampoline ||
           slice_is_any(plain_name(frame),
                        WORDS("restore_rt", "restore", "sigtramp", "kernel_rt_sigreturn",
                              "kernel_sigreturn", "kernel_sigtramp_rt64", "sigacthandler",
                              "default_rt_sa_restorer", "KiUserExceptionDispatcher",
                              "<signal handler called>"));
}

static bool frame_is_known_handler(const struct frame *frame)
{
    struct slice name = plain_name(frame);
    return slice_is_any(name, WORDS("sigsegv", "sigbus", "sigill", "sigabrt", "rb_vm_bugreport",
                                    "rb_print_backtrace", "rb_bug_context",
                                    "rb_bug_for_fatal_signal", "signalHandler", "sigdie_handler",
                                    "jl_critical_error", "faulthandler_fatal_error",
                                    "mainSynchSignalHandler", "masterSynchSignalHandler",
                                    "KCrash::defaultCrashHandler", "ucs_handle_error")) ||
           (slice_contains_any(name, WORDS("andler", "_handle_")) &&
            (slice_contains_ignoring_case(name, "signal") ||
             slice_contains_any(name, WORDS("segv", "Segv", "SEGV", "segfault", "sig_", "sighand",
                                            "SigHand", "crash", "Crash", "fault_"))));
}

/* glibc's trampoline has no dynamic symbol, so logs call it by the symbol before it, or nothing. */
static bool could_be_trampoline(const struct frame *frame)
{
    bool in_system = frame->module && module_owner(frame->module).role == ROLE_SYSTEM;
    return in_system &&
           (!frame->function ||
            slice_is_any(plain_name(frame), WORDS("killpg", "sigaction", "funlockfile")));
}

void thread_mark_handler(struct thread *thread)
{
    struct frame *frames = thread->frames.items;
    size_t count = thread->frames.count;
    size_t end = 0;
    for (size_t i = 0; i < count; i++) {
        bool after_handler = end > 0 && end == i && !frames[i - 1].trampoline;
        if (frame_is_trampoline(&frames[i]) || (after_handler && could_be_trampoline(&frames[i])))
            frames[i].trampoline = true;
        if (frames[i].trampoline || frames[i].handler || frame_is_known_handler(&frames[i]))
            end = i + 1;
    }
    for (size_t i = 0; i < end; i++)
        frames[i].handler = true;
    if (end > 0 && end < count && frames[end - 1].trampoline)
        frames[end].interrupted = true;
}

const struct frame *thread_own_frame(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (frame->role == ROLE_USER && frame_can_be_blamed(frame))
            return frame;
    return NULL;
}

const struct frame *thread_library_frame(const struct thread *thread)
{
    const struct frame *frame = thread_user_frame(thread);
    return frame && frame->role == ROLE_LIBRARY ? frame : NULL;
}

const struct frame *thread_library_entry(const struct thread *thread)
{
    const struct frame *inner = thread_library_frame(thread);
    const struct frame *own = thread_own_frame(thread);
    if (!inner || !own)
        return NULL;
    const struct frame *entry = own - 1;
    while (entry > inner && (entry->role != ROLE_LIBRARY || !entry->function))
        entry--;
    return entry;
}
