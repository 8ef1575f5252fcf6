/*
 * The code cache, where all of HotSpot's generated code lives in blobs: the interpreter, compiled
 * methods, the wrappers of native methods, and stubs. A compiled method records, for each point at
 * which the VM can stop it, which methods are inlined there and how far each has got.
 */
#pragma once

#include "runtimes/hotspot/class.h"

enum blob_kind {
    BLOB_STUB,
    BLOB_INTERPRETER,
    BLOB_COMPILED,
    BLOB_NATIVE_WRAPPER,
    BLOB_UPCALL,
    BLOB_CONTINUATION,
};

struct blob {
    uint64_t address, code_start, end;
    enum blob_kind kind;
    const char *name;
    uint64_t frame_size; /* in bytes, with the return address; 0 if it has no fixed frame */

    /* For compiled methods and native wrappers. */
    const struct java_method *method;
    uint64_t stubs_start; /* the jumps and handlers that follow the method's body */
};

enum { SCOPE_LIMIT = 128 };

/* The methods that are running at a place in compiled code, innermost first. */
struct scopes {
    struct scope {
        const struct java_method *method;
        int64_t index; /* of the bytecode; -1 if it is not known */
    } items[SCOPE_LIMIT];
    size_t count;
    bool exact; /* the compiler recorded this very place */
};

void code_cache_read(struct vm *vm);

/* NULL outside the code cache, and in its free space. */
const struct blob *blob_at(struct vm *vm, uint64_t pc);

/* Where a compiled frame was when the VM redirected its return, to deoptimize it; else `pc`. */
uint64_t blob_original_pc(const struct vm *vm, const struct blob *blob, uint64_t pc, uint64_t sp);

/* Whether the compiler recorded this place, as it does for each call of Java code or the VM. */
bool blob_has_point(struct vm *vm, const struct blob *blob, uint64_t pc);

/* Between recorded places, it gives only the methods that are running at both neighbours. */
void blob_scopes(struct vm *vm, const struct blob *blob, uint64_t pc, struct scopes *scopes);
