#include "runtimes/hotspot/search.h"

enum {
    CONVINCING_DEPTH = 48,
    SCRATCH_BYTES = 512,   /* pushed by a slow path within a compiled method */
    STUB_BYTES = 4096,     /* taken by a stub that saves every vector register */
    ADAPTER_BYTES = 256,   /* taken by the arguments that an adapter copies for compiled code */
    PUSHED_BYTES = 64,     /* saved by a stub that has no frame */
    CALL_STUB_REACH = 256, /* of its code on each side of its call */
};

/*
 * Compiled code may leave fp alone, so it can point to an interpreted frame far above. That frame
 * is the direct caller only if it made its call from about here.
 */
static bool called_from_here(const struct vm *vm, const struct java_frame *frame)
{
    uint64_t call_sp = interpreted_call_sp(vm, frame);
    return !call_sp || call_sp <= frame->sp + ADAPTER_BYTES;
}

bool search_confirms(struct vm *vm, const struct java_frame *frame)
{
    if (frame->blob && frame->blob->kind == BLOB_INTERPRETER && !called_from_here(vm, frame))
        return false;
    struct java_frame current = *frame;
    for (int depth = 0; depth < CONVINCING_DEPTH; depth++) {
        if (!java_frame_is_sound(vm, &current))
            return false;
        if (java_frame_is_entry(vm, &current) || java_frame_is_barrier(&current))
            return true;
        struct java_frame caller = java_frame_caller(vm, &current);
        if (caller.sp <= current.sp)
            return false;
        current = caller;
    }
    return true;
}

static bool try_slot(struct vm *vm, uint64_t slot, uint64_t fp, struct java_frame *found)
{
    *found = java_frame_above(vm, slot, fp);
    return search_confirms(vm, found);
}

static bool try_slot_over_saved_fp(struct vm *vm, uint64_t slot, struct java_frame *found)
{
    return try_slot(vm, slot, vm_word(vm, slot, -1), found);
}

static bool leave_unbuilt_frame(struct vm *vm, const struct java_frame *frame,
                                struct java_frame *caller)
{
    enum frame_stage stage =
        vm->port->frame_stage(vm->target, frame->blob->code_start, frame->pc, frame->sp);
    if (stage == STAGE_BUILT)
        return false;
    if (stage == STAGE_RECORD)
        return try_slot_over_saved_fp(vm, frame->sp + VM_WORD, caller);
    *caller = java_frame_as_called(vm, frame, stage == STAGE_ABSENT ? 0 : frame->blob->frame_size);
    return search_confirms(vm, caller);
}

bool search_method_caller(struct vm *vm, const struct java_frame *frame, struct java_frame *caller)
{
    if (leave_unbuilt_frame(vm, frame, caller))
        return true;
    uint64_t slot = frame->sp + frame->blob->frame_size - VM_WORD;
    for (uint64_t end = slot + SCRATCH_BYTES; slot < end; slot += VM_WORD)
        if (try_slot_over_saved_fp(vm, slot, caller))
            return true;
    return false;
}

static bool try_registers(struct vm *vm, const struct java_frame *frame,
                          const struct registers *registers, struct java_frame *found)
{
    if (!registers)
        return false;
    for (size_t i = 0; i < vm->port->carrier_count; i++) {
        const struct carrier *carrier = &vm->port->carriers[i];
        uint64_t sp = registers_get(registers, carrier->sp), fp = frame->fp;
        uint64_t pc = registers_get(registers, carrier->pc);
        if (carrier->pc == PC_AS_CALLED)
            pc = java_frame_as_called(vm, frame, 0).pc;
        if (carrier->pc == PC_ABOVE_FP) {
            pc = vm_word(vm, fp, 1);
            fp = vm_word(vm, fp, 0);
        }
        if (sp < frame->sp || sp > frame->sp + STUB_BYTES)
            continue;
        *found = java_frame_make(vm, pc, sp, fp);
        if (search_confirms(vm, found))
            return true;
    }
    return false;
}

/* The interpreter's first push, once it has set fp, is the caller's sp. */
static bool leave_new_frame(struct vm *vm, const struct java_frame *frame, struct java_frame *found)
{
    if (frame->fp <= frame->sp || frame->fp > frame->sp + interpreted_frame_size(vm))
        return false;
    *found = java_frame_caller(vm, frame);
    return search_confirms(vm, found);
}

/* The JIT records neither its calls of leaf stubs nor the handlers to which some stubs return. */
static bool try_stub_return(struct vm *vm, struct java_frame candidate, struct java_frame *found)
{
    *found = candidate;
    if (search_confirms(vm, found))
        return true;
    if (!found->blob || found->blob->kind != BLOB_COMPILED)
        return false;
    struct java_frame caller = java_frame_caller(vm, found);
    return search_confirms(vm, &caller);
}

/* Only words that were pushed may be scanned: those that were merely reserved hold stale frames. */
static bool scan(struct vm *vm, const struct java_frame *frame, uint64_t bytes,
                 struct java_frame *found)
{
    for (uint64_t slot = frame->sp; slot < frame->sp + bytes; slot += VM_WORD)
        if (try_stub_return(vm, java_frame_above(vm, slot, frame->fp), found) ||
            try_slot_over_saved_fp(vm, slot, found))
            return true;
    return false;
}

static struct java_frame frame_above_fp(struct vm *vm, const struct java_frame *frame)
{
    return java_frame_above(vm, frame->fp + VM_WORD, vm_word(vm, frame->fp, 0));
}

static bool returns_to_native(struct vm *vm, struct java_frame candidate, struct java_frame *found)
{
    *found = candidate;
    return target_module_at(vm->target, found->pc) && target_is_code(vm->target, found->pc);
}

static bool has_own_frame(struct vm *vm, const struct java_frame *frame)
{
    return frame->fp - frame->sp < STUB_BYTES && !interpreted_scope(vm, frame, 0).method;
}

/* The call stub reserves its frame long before it fills it, and its caller is the VM. */
static bool leave_call_stub(struct vm *vm, const struct java_frame *frame, struct java_frame *found)
{
    if (frame->pc - vm->now.call_stub_return + CALL_STUB_REACH > 2 * CALL_STUB_REACH)
        return false;
    return (frame->fp - frame->sp < SCRATCH_BYTES &&
            returns_to_native(vm, frame_above_fp(vm, frame), found)) ||
           returns_to_native(vm, java_frame_as_called(vm, frame, 0), found) ||
           returns_to_native(vm, java_frame_above(vm, frame->sp + VM_WORD, frame->fp), found);
}

static bool leave_stub(struct vm *vm, const struct java_frame *frame, struct java_frame *found)
{
    return leave_call_stub(vm, frame, found) ||
           (has_own_frame(vm, frame) && try_stub_return(vm, frame_above_fp(vm, frame), found)) ||
           try_stub_return(vm, java_frame_as_called(vm, frame, 0), found);
}

bool search_nearest_frame(struct vm *vm, const struct java_frame *frame,
                          const struct registers *registers, struct java_frame *found)
{
    if (java_frame_is_barrier(frame))
        return scan(vm, frame, SCRATCH_BYTES, found);
    if (frame->blob->kind == BLOB_INTERPRETER)
        return try_registers(vm, frame, registers, found) || leave_new_frame(vm, frame, found);
    return leave_stub(vm, frame, found) || try_registers(vm, frame, registers, found) ||
           scan(vm, frame, PUSHED_BYTES, found);
}
