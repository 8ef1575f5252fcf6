#include "names/interface.h"
#include "names/language.h"

#include <dwarf.h>

DEFINE_LANGUAGE(JULIA) = {
    .title = "Julia",
    .sentry_platform = "other",
    .colour = "violet",
    .extensions = WORDS(".jl"),
    .dwarf_codes = {DW_LANG_Julia},
};

static const struct interface julia_interface = {
    .title = "Julia's C API",
    .language = LANGUAGE_JULIA,
    .functions = WORDS("jl_*", "ijl_*"),
    .unrestricted = WORDS("*jl_adopt_thread", "*jl_init*", "jl_repl_entrypoint", "jl_load_repl",
                          "*jl_threadfun", "jl_*_gc_threadfun"),
    .exits = WORDS("*jl_atexit_hook"),
    .deliberate_faults = FAULT_PROTECTED_PAGE | FAULT_MANAGED_OVERFLOW,
    .fixes = FIXES(
        {ROOT_CAUSE_WRONG_THREAD,
         "Call `jl_adopt_thread` on that thread first, or enter Julia through a `@cfunction`, "
         "which does so."},
        {ROOT_CAUSE_COLLECTED_CALLBACK,
         "Keep the CFunction that `@cfunction($f, ...)` returns, in a global or under "
         "`GC.@preserve`, for as long as C may call it."},
        {ROOT_CAUSE_REPLACED_HANDLER,
         "Or use one thread. Where Julia is embedded, start it with `--handle-signals=yes` (for "
         "juliacall, PYTHON_JULIACALL_HANDLE_SIGNALS=yes)."},
        {ROOT_CAUSE_CRASH_AT_EXIT, "Stop this thread and wait for it in an `atexit` hook."},
        {ROOT_CAUSE_TRUNCATED_POINTER,
         "In each `ccall` that returns or takes this pointer, declare it as `Ptr{Cvoid}`, not "
         "as `Cint`."},
        {ROOT_CAUSE_SMALL_STACK,
         "Run the work in `Task(f, 8 << 20)`, which has a stack of that size."},
        {ROOT_CAUSE_MISALIGNED_DATA,
         "Pass the start of an array, not a view or an offset pointer; or wrap memory from "
         "`aligned_alloc` with `unsafe_wrap`."}),
};

DEFINE_DIALECT(julia) = {
    .title = "Julia",
    .role = ROLE_RUNTIME,
    .modules = WORDS("libjulia*", "libLLVM-*jl*"),
    .programs = WORDS("julia"),
    .functions = WORDS("jl_*", "ijl_*", "_jl_*", "eval_body", "eval_value", "eval_stmt_value",
                       "do_call", "do_apply", "start_task", "true_main", "repl_entrypoint",
                       "tojlinvoke*", "sigdie_handler"),
    .parts = {[PART_HANDLER] = WORDS("sigdie_handler", "segv_handler", "jl_critical_error")},
    .rules = RULES(
        /* What is generated to carry a call between Julia's conventions, or to and from C. */
        {LANGUAGE_JULIA, .symbols = WORDS("jfptr_*", "jlcapi_*", "jlplt_*", "jlcall_*", "j_*"),
         .role = ROLE_RUNTIME},
        /* The frames of Base that start every script and task. */
        {LANGUAGE_JULIA,
         .functions = WORDS("eval", "include", "_include", "include_string", "exec_options",
                            "_start"),
         .files = WORDS("*boot.jl", "*loading.jl", "*Base.jl", "*client.jl", "*Base_compiler.jl"),
         .role = ROLE_RUNTIME},
        {LANGUAGE_JULIA,
         .files = WORDS("./*", "*/share/julia/*", "task.jl", "lock.jl", "condition.jl",
                        "channels.jl", "asyncevent.jl"),
         .role = ROLE_STANDARD, .package = "Julia's standard library"},
        {.files = WORDS("*/include/julia/julia*.h"), .role = ROLE_STANDARD, .package = "julia.h"},
        {LANGUAGE_JULIA, .functions = WORDS("wait", "sleep", "poptask"), .part = PART_WAITING}),
    .worker_words = WORDS("--worker", "--worker=*"),
    .settings = WORDS("JULIA_NUM_THREADS", "JULIA_CPU_TARGET"),
    .interface = &julia_interface,
};
