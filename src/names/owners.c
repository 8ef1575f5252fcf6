/* Which modules and functions belong to the system, to a runtime, or to glue. */
#include "names/roles.h"

#include <fnmatch.h>

struct owner_patterns {
    struct code_owner owner;
    const char *const *modules;   /* how a file's name begins, or a pattern for all of it */
    const char *const *functions; /* how a function's name begins */
};

static const struct owner_patterns owners[] = {
    {{ROLE_SYSTEM, "libc"},
     WORDS("libc.so", "libc-2.", "libpthread", "libm.so", "libm-2.", "libdl.so", "libdl-2.",
           "librt.so", "librt-2.", "ld-linux", "ld-2.", "ld64.so", "ld-musl", "libc.musl",
           "linux-vdso", "linux-gate", "[vdso]", "libsystem_", "memfd:inquest-guard", "libSystem.",
           "libdyld", "dyld"),
     WORDS("__libc_", "__pthread_", "pthread_", "__lll_", "lll_", "__futex_", "futex_", "_IO_",
           "_dl_", "__mem", "__str", "_int_", "__restore_rt", "__kernel_", "__new_sem_",
           "__condvar_", "___pthread_", "__run_exit_", "__assert_", "__GI_")},
    {{ROLE_SYSTEM, "Windows"},
     WORDS("ntdll.dll", "[kK][eE][rR][nN][eE][lL]*.[dD][lL][lL]", "msvcr", "MSVCR", "ucrtbase",
           "VCRUNTIME", "vcruntime"),
     WORDS("RtlUserThreadStart")},
    {{ROLE_SYSTEM, "the C++ runtime"},
     WORDS("libstdc++", "libgcc_s", "libc++.", "libc++abi"),
     WORDS("__cxa_", "__cxxabiv1::", "__gnu_cxx::__verbose", "_Unwind_", "__gxx_personality")},
    {{ROLE_GLUE, "libffi"}, WORDS("libffi"), WORDS("ffi_call", "ffi_closure")},
    {{ROLE_GLUE, "ctypes"}, WORDS("_ctypes."), WORDS("_ctypes_", "PyCFuncPtr_")},
    {{ROLE_GLUE, "cffi"}, WORDS("_cffi_backend"), WORDS("cdata_call")},
    {{ROLE_GLUE, "JPype"}, WORDS("_jpype"), WORDS("PyJP")},
    {{ROLE_GLUE, "JNA"}, WORDS("libjnidispatch", "jna[0-9]*.tmp"), WORDS("Java_com_sun_jna_")},
    {{ROLE_GLUE, "the ffi gem"}, WORDS("ffi_c."), WORDS("rbffi_")},
    {{ROLE_GLUE, "Fiddle"}, WORDS("fiddle."), WORDS("nogvl_ffi_call")},
    {{ROLE_RUNTIME, "CPython"},
     WORDS("libpython", "python", "Python"),
     WORDS("_Py", "Py_", "PyEval_", "PyObject_", "PyRun_", "PyVectorcall_", "PyCFunction_",
           "pymain_", "pyrun_", "cfunction_", "method_vectorcall", "slot_tp_")},
    {{ROLE_RUNTIME, "the JVM"},
     WORDS("libjvm.", "jvm.dll", "libjava.", "java.dll", "libjli.", "libjsig.", "java", "java.exe",
           "libj9", "libomr", "j9*.dll"),
     WORDS("JavaCalls::", "JVM_", "jni_", "JavaThread::", "VMError::", "StubRoutines::")},
    {{ROLE_RUNTIME, "Ruby"},
     WORDS("libruby", "ruby", "monitor.so", "x64-msvcrt-ruby"),
     WORDS("rb_", "ruby_", "vm_exec", "vm_call", "vm_sendish", "vm_yield", "invoke_block")},
    {{ROLE_RUNTIME, "Julia"},
     WORDS("libjulia", "julia", "libLLVM-*jl*"),
     WORDS("jl_", "ijl_", "_jl_", "eval_body", "eval_value", "eval_stmt_value", "do_call",
           "do_apply", "start_task", "true_main", "repl_entrypoint", "tojlinvoke")},
};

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

static struct code_owner look_up_module(const char *path)
{
    const char *name = path_basename(path) ?: "";
    array_for_each (row, owners)
        for (const char *const *pattern = row->modules; *pattern; pattern++)
            if (module_matches(name, *pattern))
                return row->owner;
    if (string_contains(path, "/lib-dynload/"))
        return (struct code_owner){ROLE_RUNTIME, "CPython"};
    return (struct code_owner){ROLE_USER};
}

/* Neighbouring frames are mostly in one module, so the last answer is kept. */
struct code_owner module_owner(const char *path)
{
    static __thread struct {
        char path[256];
        struct code_owner owner;
    } last;
    if (!path || strlen(path) >= sizeof last.path)
        return look_up_module(path);
    if (strcmp(path, last.path) != 0) {
        strcpy(last.path, path);
        last.owner = look_up_module(path);
    }
    return last.owner;
}

static struct code_owner function_owner(const struct frame *frame)
{
    struct slice function = slice_of(frame->function);
    array_for_each (row, owners)
        if (slice_starts_with_any(function, row->functions))
            return row->owner;
    if (frame_is_abort_path(frame) || frame_is_allocator(frame) || frame_is_startup(frame) ||
        string_contains(frame->file, "sysdeps/"))
        return (struct code_owner){ROLE_SYSTEM, "libc"};
    return (struct code_owner){ROLE_USER};
}

/* A program that is linked statically has its own copy of libc, for which it has no lines. */
static struct code_owner native_owner(const struct frame *frame)
{
    struct code_owner owner = module_owner(frame->module);
    if (owner.role != ROLE_USER || frame->file || !frame->function ||
        string_contains(frame->module, ".so"))
        return owner;
    struct code_owner by_name = function_owner(frame);
    return by_name.role == ROLE_SYSTEM ? by_name : owner;
}

/* The frames of Base that start every script and task. */
static bool is_julia_loader(const struct frame *frame)
{
    return string_is_any(frame->function, "eval", "include", "_include", "include_string",
                         "exec_options", "_start") &&
           string_is_any(path_basename(frame->file), "boot.jl", "loading.jl", "Base.jl",
                         "client.jl", "Base_compiler.jl");
}

/* The classes that the JVM generates to carry a call, which Java's own stack traces hide. */
static bool is_java_adapter(const struct frame *frame)
{
    return string_contains(frame->function, "$$Lambda") ||
           (string_starts_with(frame->function, "java.lang.invoke.") &&
            string_contains_any(frame->function, "LambdaForm$", "$Holder."));
}

/* What Julia generates to carry a call between its conventions, or to and from C. */
static bool is_julia_adapter(const struct frame *frame)
{
    return string_starts_with_any(frame->symbol, "jfptr_", "jlcapi_", "jlplt_", "jlcall_", "j_");
}

/* Generated code with no source, unless the thread stopped in it or a JIT's own map names it. */
static bool is_generated_stub(const struct frame *frame)
{
    if (frame->file || frame->found_by == FOUND_BY_CONTEXT)
        return false;
    return !frame->function || frame->found_by == FOUND_BY_RUNTIME ||
           frame->found_by == FOUND_BY_LOG;
}

struct code_owner frame_owner(const struct frame *frame)
{
    if (frame->language == LANGUAGE_JULIA && (is_julia_adapter(frame) || is_julia_loader(frame)))
        return (struct code_owner){ROLE_RUNTIME, "Julia"};
    if (frame->language == LANGUAGE_JAVA && is_java_adapter(frame))
        return (struct code_owner){ROLE_RUNTIME, "the JVM"};
    if (frame_is_managed(frame))
        return (struct code_owner){ROLE_USER};
    if (frame->language == LANGUAGE_JIT && is_generated_stub(frame))
        return (struct code_owner){ROLE_GLUE, "generated code"};
    return frame->module ? native_owner(frame) : function_owner(frame);
}

bool path_is_runtime_file(const char *path)
{
    const char *extension = strrchr(path_basename(path) ?: "", '.');
    return !string_starts_with(path, "/") ||
           (string_starts_with_any(path, "/dev/", "/proc/", "/sys/", "/usr/lib", "/memfd:") &&
            !string_starts_with(path, "/dev/shm/")) ||
           string_is_any(extension, ".jar", ".so", ".jsa", ".ji", ".pyc", ".py", ".rb", ".jl") ||
           string_ends_with(path, "/lib/modules") ||
           string_contains_any(path, "/hsperfdata_", "/hs_err_pid");
}
