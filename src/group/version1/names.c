#include "group/version1/names.h"

#include <fnmatch.h>

struct owner_patterns {
    enum v1_role role;
    const char *const *modules;   /* how a file's name begins, or a pattern for all of it */
    const char *const *functions; /* how a function's name begins */
};

static const struct owner_patterns owners[] = {
    {V1_SYSTEM,
     WORDS("libc.so", "libc-2.", "libpthread", "libm.so", "libm-2.", "libdl.so", "libdl-2.",
           "librt.so", "librt-2.", "ld-linux", "ld-2.", "ld64.so", "ld-musl", "libc.musl",
           "linux-vdso", "linux-gate", "[vdso]", "libsystem_", "memfd:inquest-guard", "libSystem.",
           "libdyld", "dyld"),
     WORDS("__libc_", "__pthread_", "pthread_", "__lll_", "lll_", "__futex_", "futex_", "_IO_",
           "_dl_", "__mem", "__str", "_int_", "__restore_rt", "__kernel_", "__new_sem_",
           "__condvar_", "___pthread_", "__run_exit_", "__assert_", "__GI_")},
    {V1_SYSTEM,
     WORDS("ntdll.dll", "[kK][eE][rR][nN][eE][lL]*.[dD][lL][lL]", "msvcr", "MSVCR", "ucrtbase",
           "VCRUNTIME", "vcruntime"),
     WORDS("RtlUserThreadStart")},
    {V1_SYSTEM, WORDS("libstdc++", "libgcc_s", "libc++.", "libc++abi"),
     WORDS("__cxa_", "__cxxabiv1::", "__gnu_cxx::__verbose", "_Unwind_", "__gxx_personality")},
    {V1_GLUE, WORDS("libffi"), WORDS("ffi_call", "ffi_closure")},
    {V1_GLUE, WORDS("_ctypes."), WORDS("_ctypes_", "PyCFuncPtr_")},
    {V1_GLUE, WORDS("_cffi_backend"), WORDS("cdata_call")},
    {V1_GLUE, WORDS("_jpype"), WORDS("PyJP")},
    {V1_GLUE, WORDS("libjnidispatch", "jna[0-9]*.tmp"), WORDS("Java_com_sun_jna_")},
    {V1_GLUE, WORDS("ffi_c."), WORDS("rbffi_")},
    {V1_GLUE, WORDS("fiddle."), WORDS("nogvl_ffi_call")},
    {V1_RUNTIME, WORDS("libpython", "python", "Python"),
     WORDS("_Py", "Py_", "PyEval_", "PyObject_", "PyRun_", "PyVectorcall_", "PyCFunction_",
           "pymain_", "pyrun_", "cfunction_", "method_vectorcall", "slot_tp_")},
    {V1_RUNTIME,
     WORDS("libjvm.", "jvm.dll", "libjava.", "java.dll", "libjli.", "libjsig.", "java", "java.exe",
           "libj9", "libomr", "j9*.dll"),
     WORDS("JavaCalls::", "JVM_", "jni_", "JavaThread::", "VMError::", "StubRoutines::")},
    {V1_RUNTIME, WORDS("libruby", "ruby", "monitor.so", "x64-msvcrt-ruby"),
     WORDS("rb_", "ruby_", "vm_exec", "vm_call", "vm_sendish", "vm_yield", "invoke_block")},
    {V1_RUNTIME, WORDS("libjulia", "julia", "libLLVM-*jl*"),
     WORDS("jl_", "ijl_", "_jl_", "eval_body", "eval_value", "eval_stmt_value", "do_call",
           "do_apply", "start_task", "true_main", "repl_entrypoint", "tojlinvoke")},
};

bool v1_is_managed(const struct frame *frame)
{
    return frame->language == LANGUAGE_PYTHON || frame->language == LANGUAGE_JAVA ||
           frame->language == LANGUAGE_RUBY || frame->language == LANGUAGE_JULIA;
}

/* glibc gives one function several names: raise, __GI_raise, __libc_malloc, __GI___libc_free. */
static struct slice plain_name(const struct frame *frame)
{
    struct slice name = v1_is_managed(frame) ? SLICE("") : slice_of(frame->function);
    while (slice_skip(&name, "_") || slice_skip(&name, "GI_") || slice_skip(&name, "libc_"))
        continue;
    return name;
}

static bool is_abort_path(const struct frame *frame)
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

static bool is_allocator(const struct frame *frame)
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

static bool is_startup(const struct frame *frame)
{
    struct slice name = plain_name(frame);
    if (slice_is(name, "start"))
        return frame->function[0] == '_' || string_contains(frame->module, "dyld");
    return slice_is_any(name, WORDS("start_main", "start_main_impl", "start_call_main",
                                    "start_thread", "clone", "clone3", "thread_start",
                                    "pthread_start", "pthread_body", "BaseThreadInitThunk",
                                    "RtlUserThreadStart", "execute_native_thread_routine"));
}

bool v1_is_machinery(const struct frame *frame)
{
    return is_abort_path(frame) || is_allocator(frame) || is_startup(frame);
}

bool v1_is_library_code(const struct frame *frame)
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

/*
 * The patterns that name a program match it with any version or ending after them, so "python"
 * matches python3.11 and python.exe, but not python_helper.so.
 */
static bool module_matches(const char *name, const char *pattern)
{
    if (pattern[0] != '[' && pattern[0] != name[0])
        return false;
    if (strchr(pattern, '*'))
        return fnmatch(pattern, name, 0) == 0;
    if (!string_starts_with(name, pattern))
        return false;
    bool program = string_is_any(pattern, "python", "Python", "java", "ruby", "julia", "dyld");
    const char *rest = name + strlen(pattern);
    return !program ||
           string_is_any(rest + strspn(rest, "0123456789."), "", "t", "d", "m", "exe", "dll");
}

static enum v1_role role_of_module(const char *path)
{
    const char *name = path_basename(path);
    array_for_each (row, owners)
        for (const char *const *pattern = row->modules; *pattern; pattern++)
            if (module_matches(name, *pattern))
                return row->role;
    return string_contains(path, "/lib-dynload/") ? V1_RUNTIME : V1_USER;
}

static enum v1_role role_of_function(const struct frame *frame)
{
    struct slice function = slice_of(frame->function);
    array_for_each (row, owners)
        if (slice_starts_with_any(function, row->functions))
            return row->role;
    return v1_is_machinery(frame) || string_contains(frame->file, "sysdeps/") ? V1_SYSTEM : V1_USER;
}

static enum v1_role role_in_module(const struct frame *frame)
{
    enum v1_role role = role_of_module(frame->module);
    if (role != V1_USER || frame->file || !frame->function || string_contains(frame->module, ".so"))
        return role;
    return role_of_function(frame) == V1_SYSTEM ? V1_SYSTEM : V1_USER;
}

static bool is_julia_loader(const struct frame *frame)
{
    return string_is_any(frame->function, "eval", "include", "_include", "include_string",
                         "exec_options", "_start") &&
           string_is_any(path_basename(frame->file), "boot.jl", "loading.jl", "Base.jl",
                         "client.jl", "Base_compiler.jl");
}

static bool is_java_adapter(const struct frame *frame)
{
    return string_contains(frame->function, "$$Lambda") ||
           (string_starts_with(frame->function, "java.lang.invoke.") &&
            string_contains_any(frame->function, "LambdaForm$", "$Holder."));
}

static bool is_julia_adapter(const struct frame *frame)
{
    return string_starts_with_any(frame->symbol, "jfptr_", "jlcapi_", "jlplt_", "jlcall_", "j_");
}

static bool is_generated_stub(const struct frame *frame)
{
    if (frame->file || frame->found_by == FOUND_BY_CONTEXT)
        return false;
    return !frame->function || frame->found_by == FOUND_BY_RUNTIME ||
           frame->found_by == FOUND_BY_LOG;
}

enum v1_role v1_role(const struct frame *frame)
{
    if (frame->language == LANGUAGE_JULIA && (is_julia_adapter(frame) || is_julia_loader(frame)))
        return V1_RUNTIME;
    if (frame->language == LANGUAGE_JAVA && is_java_adapter(frame))
        return V1_RUNTIME;
    if (v1_is_managed(frame))
        return V1_USER;
    if (frame->language == LANGUAGE_JIT && is_generated_stub(frame))
        return V1_GLUE;
    return frame->module ? role_in_module(frame) : role_of_function(frame);
}
