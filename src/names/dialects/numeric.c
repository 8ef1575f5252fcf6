/* The libraries under numeric programs. */
#include "names/interface.h"

static const struct interface openmp_interface = {
    .sole_copies = WORDS("libomp[.-]*", "libiomp5*"),
    .complaints =
        COMPLAINTS({ROOT_CAUSE_DUPLICATE_LIBRARY, "OMP: Error #15"},
                   {ROOT_CAUSE_DUPLICATE_LIBRARY, "multiple copies of the OpenMP runtime"}),
    .fixes = FIXES(
        {ROOT_CAUSE_DUPLICATE_LIBRARY,
         "Install the packages that bring them from one source, so that they share one OpenMP "
         "runtime. KMP_DUPLICATE_LIB_OK only hides the error."},
        {ROOT_CAUSE_SMALL_STACK, "Set OMP_STACKSIZE=8M, or more."}),
};

DEFINE_DIALECT(openmp) = {
    .title = "OpenMP",
    .role = ROLE_LIBRARY,
    .modules = WORDS("libgomp[.-]*", "libomp[.-]*", "libiomp5*"),
    .pool = &(const struct pool){.fork_join = true},
    .settings = WORDS("OMP_NUM_THREADS", "OMP_STACKSIZE"),
    .stack_setting = "`OMP_STACKSIZE`",
    .interface = &openmp_interface,
};

DEFINE_DIALECT(blas) = {
    .title = "BLAS",
    .role = ROLE_LIBRARY,
    .modules = WORDS("libopenblas*", "libscipy_openblas*", "libmkl_*"),
    .pool = &(const struct pool){.fork_join = true},
    .settings = WORDS("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
};

DEFINE_DIALECT(cuda) = {
    .title = "CUDA",
    .role = ROLE_LIBRARY,
    .modules = WORDS("libcuda.*", "libcudart[.-]*", "nvcuda*.dll", "cudart*.dll"),
    /* The runtime is linked into a program unless that asks otherwise. */
    .rules = RULES({.functions = WORDS("cudaLaunch*", "__cudart*", "libcudart_static_*",
                                       "__device_stub__*"),
                    .role = ROLE_LIBRARY}),
    .settings = WORDS("CUDA_VISIBLE_DEVICES", "CUDA_LAUNCH_BLOCKING"),
};
