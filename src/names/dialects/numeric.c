/* The libraries under numeric programs. */
#include "names/dialect.h"

DEFINE_DIALECT(openmp) = {
    .title = "OpenMP",
    .role = ROLE_LIBRARY,
    .modules = WORDS("libgomp[.-]*", "libomp[.-]*", "libiomp5*"),
    .settings = WORDS("OMP_NUM_THREADS", "OMP_STACKSIZE"),
    .stack_setting = "`OMP_STACKSIZE`",
};

DEFINE_DIALECT(blas) = {
    .title = "BLAS",
    .role = ROLE_LIBRARY,
    .modules = WORDS("libopenblas*", "libmkl_*"),
    .settings = WORDS("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
};

DEFINE_DIALECT(cuda) = {
    .title = "CUDA",
    .role = ROLE_LIBRARY,
    .modules = WORDS("libcuda.*", "libcudart[.-]*"),
    .settings = WORDS("CUDA_VISIBLE_DEVICES", "CUDA_LAUNCH_BLOCKING"),
};
