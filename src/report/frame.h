/* One frame of a stack, in any language. frame.c describes each field for the JSON Schema. */
#pragma once

#include "report/value.h"

enum language {
    LANGUAGE_UNKNOWN, /* native code whose source language is not known */
    LANGUAGE_C,
    LANGUAGE_CXX,
    LANGUAGE_RUST,
    LANGUAGE_GO,
    LANGUAGE_FORTRAN,
    LANGUAGE_OBJECTIVE_C,
    LANGUAGE_SWIFT,
    LANGUAGE_ASSEMBLY,
    LANGUAGE_PYTHON,
    LANGUAGE_JAVA,
    LANGUAGE_RUBY,
    LANGUAGE_JULIA,
    LANGUAGE_JIT, /* generated code that is no language's method: a stub, or an unknown JIT's */
};

enum found_by {
    FOUND_BY_UNKNOWN,
    FOUND_BY_CONTEXT,
    FOUND_BY_CFI,
    FOUND_BY_FRAME_POINTER,
    FOUND_BY_RUNTIME,
    FOUND_BY_SCAN,
    FOUND_BY_LOG,
};

/* The `frames` frames that begin with this one stand `times` times in a row in the real stack. */
struct recursion {
    int64_t frames, times;
};

struct frame {
    const char *function; /* as INTERFACE names it; see names/names.h */
    const char *symbol;   /* the raw name, where it differs */
    enum language language;
    const char *module; /* a path, or as much of one as a log gives */
    struct number address, module_offset, symbol_offset;
    const char *file;
    int64_t line;
    const char *source_line;
    pair_list arguments; /* values as the frame's language would print them */
    enum found_by found_by;
    bool inlined;       /* into the next frame, whose address it shares */
    bool interrupted;   /* its address is where it stopped, not a return address */
    bool handler;       /* part of the crash handler, or the signal trampoline */
    bool trampoline;    /* the signal trampoline: the next frame took a signal */
    bool native_method; /* a managed method that is written in native code */
    bool compiled;      /* a managed frame that runs as JIT-compiled code */
    struct recursion recursion;
    int64_t omitted_after; /* frames left out between this one and the next */
};
typedef VECTOR(struct frame) frame_list;

/* Whether the frame is in a language with a runtime of its own: Python, Java, Ruby or Julia. */
bool frame_is_managed(const struct frame *frame);

/* "C++", "Python", or "native" where the language is not known. */
const char *language_title(enum language language);

extern const struct record frame_record;
