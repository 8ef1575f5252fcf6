#include "runtimes/hotspot/frame.h"

struct java_frame java_frame_make(struct vm *vm, uint64_t pc, uint64_t sp, uint64_t fp)
{
    pc = target_code_address(vm->target, pc);
    const struct blob *blob = blob_at(vm, pc);
    if (blob && blob->kind == BLOB_COMPILED)
        pc = blob_original_pc(vm, blob, pc, sp);
    return (struct java_frame){pc, sp, fp, blob};
}

struct java_frame java_frame_above(struct vm *vm, uint64_t slot, uint64_t fp)
{
    return java_frame_make(vm, vm_word(vm, slot, 0), slot + VM_WORD, fp);
}

struct java_frame java_frame_as_called(struct vm *vm, const struct java_frame *frame,
                                       uint64_t reserved)
{
    if (vm->target->cpu->link >= 0)
        return java_frame_make(vm, frame->link, frame->sp + reserved, frame->fp);
    return java_frame_above(vm, frame->sp + (reserved ? reserved - VM_WORD : 0), frame->fp);
}

struct java_frame java_frame_from_anchor(struct vm *vm, uint64_t anchor)
{
    uint64_t sp = anchor ? vm_field(vm, anchor, vm->layout.anchor.sp) : 0;
    if (!sp)
        return (struct java_frame){0};
    uint64_t pc = vm_field(vm, anchor, vm->layout.anchor.pc) ?: vm_word(vm, sp, -1);
    return java_frame_make(vm, pc, sp, vm_field(vm, anchor, vm->layout.anchor.fp));
}

bool java_frame_is_entry(const struct vm *vm, const struct java_frame *frame)
{
    return frame->blob &&
           (frame->pc == vm->now.call_stub_return || frame->blob->kind == BLOB_UPCALL);
}

uint64_t java_frame_earlier_anchor(const struct vm *vm, const struct java_frame *entry)
{
    const typeof(vm->layout.anchor) *layout = &vm->layout.anchor;
    if (entry->blob->kind != BLOB_UPCALL)
        return vm_word(vm, entry->fp, vm->port->call_wrapper_slot) + layout->in_call_wrapper.value;
    if (!layout->upcall_data.present)
        return 0;
    uint64_t data = target_u32(vm->target, entry->blob->address + layout->upcall_data.value);
    return entry->sp + data + layout->in_upcall.value;
}

bool java_frame_is_barrier(const struct java_frame *frame)
{
    return frame->blob && frame->blob->kind == BLOB_CONTINUATION;
}

struct scope interpreted_scope(struct vm *vm, const struct java_frame *frame, uint64_t live_pointer)
{
    const struct java_method *method = NULL;
    if (frame->fp >= frame->sp + interpreted_frame_size(vm))
        method = java_method_at(vm, vm_word(vm, frame->fp, SLOT_METHOD));
    if (!method || method->native)
        return (struct scope){method, -1};

    uint64_t pointers[] = {live_pointer, vm_word(vm, frame->fp, vm->port->bytecode_slot),
                           vm_word(vm, frame->fp, vm->port->bytecode_slot_8)};
    array_for_each (pointer, pointers)
        if (*pointer >= method->code_start && *pointer < method->code_end)
            return (struct scope){method, (int64_t)(*pointer - method->code_start)};
    return (struct scope){NULL, -1};
}

/* From JDK 22 the slot holds a count of words from fp, which is negative. */
uint64_t interpreted_call_sp(const struct vm *vm, const struct java_frame *frame)
{
    uint64_t value = vm_word(vm, frame->fp, SLOT_CALL_SP);
    return (int64_t)value < 0 ? frame->fp + value * VM_WORD : value;
}

bool java_frame_is_sound(struct vm *vm, const struct java_frame *frame)
{
    if (!frame->blob)
        return false;
    if (java_frame_is_entry(vm, frame))
        return frame->fp > frame->sp &&
               target_module_at(vm->target, target_code_address(
                                                vm->target, vm_word(vm, frame->fp, SLOT_RETURN)));
    switch (frame->blob->kind) {
    case BLOB_INTERPRETER:
        return interpreted_scope(vm, frame, 0).method;
    case BLOB_COMPILED:
        return blob_has_point(vm, frame->blob, frame->pc);
    default:
        return frame->blob->frame_size > 0 || java_frame_is_barrier(frame);
    }
}

struct java_frame java_frame_caller(struct vm *vm, const struct java_frame *frame)
{
    uint64_t saved_fp = vm_word(vm, frame->fp, 0);
    if (java_frame_is_entry(vm, frame))
        return java_frame_above(vm, frame->fp + VM_WORD, saved_fp);
    /*
     * The callee's locals extend the caller's frame, so its own sp is kept apart. Or the callee
     * takes room that an interpreted caller had reserved, and lies above that sp.
     */
    if (frame->blob->kind == BLOB_INTERPRETER) {
        uint64_t sp = vm_word(vm, frame->fp, SLOT_CALLER_SP);
        return java_frame_make(vm, vm_word(vm, frame->fp, SLOT_RETURN),
                               MAX(sp, frame->fp + 2 * (uint64_t)VM_WORD), saved_fp);
    }
    uint64_t slot = frame->sp + frame->blob->frame_size - VM_WORD;
    return java_frame_above(vm, slot, vm_word(vm, slot, -1));
}
