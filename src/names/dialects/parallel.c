/* The libraries through which the ranks of a job talk to each other. */
#include "names/dialect.h"

DEFINE_DIALECT(mpi) = {
    .title = "MPI",
    .role = ROLE_LIBRARY,
    .part = PART_COMMUNICATION,
    .modules = WORDS("libmpi[._]*", "libmpich*", "libmpifort*", "libmpicxx*", "libopen-pal*",
                     "mca_*.so", "libfabric[.-]*"),
};

DEFINE_DIALECT(nccl) = {
    .title = "NCCL",
    .role = ROLE_LIBRARY,
    .part = PART_COMMUNICATION,
    .modules = WORDS("libnccl[.-]*", "librccl[.-]*"),
};

DEFINE_DIALECT(torch_distributed) = {
    .title = "torch.distributed",
    .rules = RULES({LANGUAGE_PYTHON, .files = WORDS("*/torch/distributed/distributed_c10d.py"),
                    .part = PART_COMMUNICATION},
                   {.functions = WORDS("c10d::Work::wait", "c10d::Reducer::finalize_backward",
                                       "c10d::ProcessGroup*::wait", "gloo::allreduce*",
                                       "gloo::barrier*", "gloo::broadcast*"),
                    .part = PART_COMMUNICATION}),
};
