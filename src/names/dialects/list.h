/*
 * Every dialect, in the order in which they are asked. A RUNTIME also has hooks in runtimes/, which
 * read a process; the general ones come last, and take what the languages have left.
 */
#pragma once

#define DIALECTS(RUNTIME, LIBRARY)                                                                 \
    RUNTIME(cpython)                                                                               \
    RUNTIME(ruby)                                                                                  \
    RUNTIME(hotspot)                                                                               \
    RUNTIME(openj9)                                                                                \
    RUNTIME(julia)                                                                                 \
    RUNTIME(node)                                                                                  \
    RUNTIME(dotnet)                                                                                \
    RUNTIME(go)                                                                                    \
    LIBRARY(r)                                                                                     \
    LIBRARY(mono)                                                                                  \
    LIBRARY(fortran)                                                                               \
    LIBRARY(android)                                                                               \
    LIBRARY(sanitizers)                                                                            \
    LIBRARY(valgrind)                                                                              \
    RUNTIME(rust)                                                                                  \
    RUNTIME(gdb_jit)                                                                               \
    RUNTIME(perf_map)                                                                              \
    RUNTIME(cxx)                                                                                   \
    RUNTIME(glibc)                                                                                 \
    RUNTIME(musl)                                                                                  \
    LIBRARY(darwin)                                                                                \
    LIBRARY(windows)                                                                               \
    LIBRARY(allocators)                                                                            \
    LIBRARY(libffi)                                                                                \
    LIBRARY(ctypes)                                                                                \
    LIBRARY(cffi)                                                                                  \
    LIBRARY(jpy)                                                                                   \
    LIBRARY(jpype)                                                                                 \
    LIBRARY(jna)                                                                                   \
    LIBRARY(ruby_ffi)                                                                              \
    LIBRARY(fiddle)                                                                                \
    LIBRARY(glib)                                                                                  \
    LIBRARY(qt)                                                                                    \
    LIBRARY(kcrash)                                                                                \
    LIBRARY(glog)                                                                                  \
    LIBRARY(regex)                                                                                 \
    LIBRARY(sqlite)                                                                                \
    LIBRARY(ucx)                                                                                   \
    LIBRARY(mpi)                                                                                   \
    LIBRARY(nccl)                                                                                  \
    LIBRARY(torch_distributed)                                                                     \
    LIBRARY(openmp)                                                                                \
    LIBRARY(tbb)                                                                                   \
    LIBRARY(arrow)                                                                                 \
    LIBRARY(rayon)                                                                                 \
    LIBRARY(numba)                                                                                 \
    LIBRARY(cython)                                                                                \
    LIBRARY(pytest)                                                                                \
    LIBRARY(unittest)                                                                              \
    LIBRARY(junit)                                                                                 \
    LIBRARY(rspec)                                                                                 \
    LIBRARY(minitest)                                                                              \
    LIBRARY(julia_test)                                                                            \
    LIBRARY(blas)                                                                                  \
    LIBRARY(cuda)
