#include "names/dialect.h"
#include "names/language.h"

#include <dwarf.h>

DEFINE_LANGUAGE(JULIA) = {
    .title = "Julia",
    .sentry_platform = "other",
    .colour = "violet",
    .extensions = WORDS(".jl"),
    .dwarf_codes = {DW_LANG_Julia},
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
        {LANGUAGE_JULIA, .functions = WORDS("wait", "sleep", "poptask"), .part = PART_WAITING}),
    .settings = WORDS("JULIA_NUM_THREADS", "JULIA_CPU_TARGET"),
};
