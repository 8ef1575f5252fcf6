/* Libraries whose threads run other code's work, and the compilers that feed them from Python. */
#include "names/dialect.h"

DEFINE_DIALECT(tbb) = {
    .title = "TBB",
    .role = ROLE_LIBRARY,
    .modules = WORDS("libtbb[.-]*"),
    .rules = RULES({.functions = WORDS("tbb::*"), .role = ROLE_LIBRARY}),
    .pool = &(const struct pool){.functions = WORDS("tbb::*")},
};

DEFINE_DIALECT(arrow) = {
    .title = "Arrow",
    .pool = &(const struct pool){.functions = WORDS("arrow::*")},
};

DEFINE_DIALECT(rayon) = {
    .title = "Rayon",
    .pool = &(const struct pool){.functions = WORDS("rayon_core::*", "<rayon_core::*")},
};

/* Its code is on the list of the GDB JIT interface, in a variable that llvmlite does not export. */
DEFINE_DIALECT(numba) = {
    .title = "numba",
    .role = ROLE_LIBRARY,
    .modules = WORDS("libllvmlite.*"),
    .module_paths = WORDS("*/numba/np/ufunc/workqueue.*"),
    .rules = RULES({.functions = WORDS("Dispatcher_call", "Dispatcher_cuda_call", "call_cfunc",
                                       "compile_and_invoke"),
                    .role = ROLE_GLUE},
                   {.symbols = WORDS("_ZN7cpython*B[2-9]v[0-9]*", "cfunc._ZN*"), .role = ROLE_GLUE},
                   {.symbols = WORDS("_ZN5numba*B[2-9]v[0-9]*"), .role = ROLE_LIBRARY}),
    .pool = &(const struct pool){.fork_join = true},
    .hides_jit_list = true,
    .settings = WORDS("NUMBA_NUM_THREADS", "NUMBA_THREADING_LAYER"),
};

/* What keeps such a name is Cython's own support code: see names/generated.h. */
DEFINE_DIALECT(cython) = {
    .title = "Cython",
    .rules = RULES({.functions = WORDS("__Pyx_*", "__pyx_*"), .role = ROLE_STANDARD}),
};
