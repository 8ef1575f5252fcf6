/* The languages that a frame can be in. names/dialect.h has the checklist for a new one. */
#pragma once

/*
 * Each with its name in JSON, and whether it is managed: run by an interpreter or a virtual
 * machine. JIT is generated code that is no language's method: a stub, or an unknown JIT's.
 */
#define LANGUAGES(X)                                                                               \
    X(C, "c", false)                                                                               \
    X(CXX, "c++", false)                                                                           \
    X(RUST, "rust", false)                                                                         \
    X(GO, "go", false)                                                                             \
    X(FORTRAN, "fortran", false)                                                                   \
    X(OBJECTIVE_C, "objective-c", false)                                                           \
    X(SWIFT, "swift", false)                                                                       \
    X(ASSEMBLY, "assembly", false)                                                                 \
    X(PYTHON, "python", true)                                                                      \
    X(JAVA, "java", true)                                                                          \
    X(RUBY, "ruby", true)                                                                          \
    X(JULIA, "julia", true)                                                                        \
    X(JAVASCRIPT, "javascript", true)                                                              \
    X(DOTNET, "dotnet", true)                                                                      \
    X(R, "r", true)                                                                                \
    X(JIT, "jit", false)

#define LANGUAGE_CONSTANT(id, name, managed) LANGUAGE_##id,
enum language {
    LANGUAGE_UNKNOWN, /* native code whose source language is not known */
    LANGUAGES(LANGUAGE_CONSTANT) LANGUAGE_COUNT
};
