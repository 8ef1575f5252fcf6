#include "runtimes/hotspot/attach.h"

/* A suspended virtual thread has no frames on any machine's stack. */
static const struct native_frame *native_at(const struct stack *stack, size_t index)
{
    static const struct native_frame none = {.found_by = FOUND_BY_RUNTIME};
    return index < stack->frames.count ? &stack->frames.items[index] : &none;
}

static struct frame frame_at(const struct native_frame *native, const struct java_frame *frame)
{
    return (struct frame){
        .address = KNOWN(frame->pc),
        .found_by = native->found_by,
        .interrupted = native->interrupted,
    };
}

static void read_scopes(struct vm *vm, const struct native_frame *native,
                        const struct java_frame *frame, struct scopes *scopes)
{
    if (frame->blob->kind == BLOB_COMPILED) {
        blob_scopes(vm, frame->blob, frame->pc, scopes);
        return;
    }
    uint64_t bytecode =
        native->registers ? registers_get(native->registers, vm->port->bytecode_register) : 0;
    scopes->items[0] = frame->blob->kind == BLOB_INTERPRETER
                           ? interpreted_scope(vm, frame, bytecode)
                           : (struct scope){frame->blob->method, -1};
    scopes->count = scopes->items[0].method != NULL;
    scopes->exact = true;
}

void attach_methods(struct vm *vm, struct stack *stack, size_t index,
                    const struct java_frame *frame)
{
    const struct native_frame *native = native_at(stack, index);
    struct scopes scopes;
    read_scopes(vm, native, frame, &scopes);
    if (scopes.count == 0)
        attach_stub(vm, stack, index, frame);

    for (size_t i = 0; i < scopes.count; i++) {
        const struct java_method *method = scopes.items[i].method;
        struct frame named = frame_at(native, frame);
        named.function = method->name;
        named.language = LANGUAGE_JAVA;
        named.file = method->native ? NULL : method->file;
        named.line = java_method_line(vm, method, scopes.items[i].index);
        named.inlined = i + 1 < scopes.count;
        named.native_method = method->native;
        named.compiled = frame->blob->kind == BLOB_COMPILED;
        stack_attach(stack, index, &named);
    }
    if (!scopes.exact)
        report_add_note(
            vm->report,
            "A thread stopped in compiled Java code, between the places that the JIT "
            "records: its innermost line is a nearby one, and methods inlined there may "
            "be missing. -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints makes "
            "both exact.");
}

void attach_stub(const struct vm *vm, struct stack *stack, size_t index,
                 const struct java_frame *frame)
{
    struct frame stub = frame_at(native_at(stack, index), frame);
    stub.function = frame->pc == vm->now.call_stub_return ? "call_stub" : frame->blob->name;
    stub.language = LANGUAGE_JIT;
    stack_attach(stack, index, &stub);
}
