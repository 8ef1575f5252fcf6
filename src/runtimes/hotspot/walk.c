#include "runtimes/hotspot/walk.h"

#include "runtimes/hotspot/attach.h"
#include "runtimes/hotspot/chunk.h"
#include "runtimes/hotspot/search.h"
#include "runtimes/hotspot/virtual.h"

/* How far a frame of the machine's stack can be taken at its word. */
enum standing {
    STANDING_SETTLED, /* it is in a call that the VM knows of, so it is fully built */
    STANDING_RUNNING, /* it belongs to a method, but may be half built */
    STANDING_NONE,    /* a stub, an adapter, or the interpreter between two frames */
};

static struct java_frame frame_of(struct vm *vm, const struct native_frame *native)
{
    if (native->module)
        return (struct java_frame){0};
    if (native->interrupted)
        return (struct java_frame){native->pc, native->sp, native->fp, blob_at(vm, native->pc),
                                   registers_get(native->registers, vm->target->cpu->link)};
    return java_frame_make(vm, native->pc, native->sp, native->fp);
}

/* The innermost Java frame beyond the first `count` frames, as recorded when it called out. */
static struct java_frame anchored_frame(struct vm *vm, const struct stack *stack, size_t count)
{
    while (count--) {
        struct java_frame frame = frame_of(vm, &stack->frames.items[count]);
        if (java_frame_is_entry(vm, &frame))
            return java_frame_from_anchor(vm, java_frame_earlier_anchor(vm, &frame));
    }
    const struct java_thread *thread = java_thread_of(vm, stack);
    return java_frame_from_anchor(vm,
                                  thread ? thread->address + vm->layout.thread.anchor.value : 0);
}

/* An interpreted frame in a call is still the one at fp while its callee's is being built. */
static bool is_in_method(struct vm *vm, const struct native_frame *native,
                         const struct java_frame *frame)
{
    struct java_frame nearer;
    switch (frame->blob->kind) {
    case BLOB_INTERPRETER:
        return java_frame_is_sound(vm, frame) &&
               (!interpreted_call_sp(vm, frame) ||
                !search_nearest_frame(vm, frame, native->registers, &nearer));
    case BLOB_COMPILED:
    case BLOB_NATIVE_WRAPPER:
        return frame->blob->frame_size && frame->pc < frame->blob->stubs_start;
    default:
        return false;
    }
}

/* `frame` is the stack's frame `index`. If an anchor records it, it takes the anchor's values. */
static enum standing judge_frame(struct vm *vm, const struct stack *stack, size_t index,
                                 struct java_frame *frame)
{
    const struct native_frame *native = &stack->frames.items[index];
    if (native->found_by == FOUND_BY_RUNTIME)
        return java_frame_is_barrier(frame) ? STANDING_NONE : STANDING_SETTLED;

    struct java_frame anchored = anchored_frame(vm, stack, index);
    if (anchored.blob == frame->blob && anchored.sp >= frame->sp) {
        *frame =
            (struct java_frame){anchored.pc, anchored.sp, anchored.fp ?: frame->fp, frame->blob};
        return STANDING_SETTLED;
    }
    if (native->found_by == FOUND_BY_SCAN || native->found_by == FOUND_BY_FRAME_POINTER)
        return search_confirms(vm, frame) ? STANDING_SETTLED : STANDING_NONE;
    return is_in_method(vm, native, frame) ? STANDING_RUNNING : STANDING_NONE;
}

static bool find_built_caller(struct vm *vm, const struct java_frame *frame,
                              struct java_frame *caller)
{
    *caller = java_frame_caller(vm, frame);
    return caller->sp > frame->sp &&
           (java_frame_is_entry(vm, frame) || java_frame_is_sound(vm, caller));
}

static bool find_caller(struct vm *vm, const struct stack *stack, struct java_frame *caller)
{
    size_t index = stack->frames.count - 1;
    const struct native_frame *native = &stack->frames.items[index];
    struct java_frame frame = frame_of(vm, native);
    if (!frame.blob)
        return false;

    enum standing standing = judge_frame(vm, stack, index, &frame);
    if (standing == STANDING_RUNNING && frame.blob->kind != BLOB_INTERPRETER &&
        search_method_caller(vm, &frame, caller))
        return true;
    if (standing != STANDING_NONE)
        return find_built_caller(vm, &frame, caller);

    /* A stub that runs while an anchor is set was called by the VM, not by Java code. */
    if (!java_frame_is_barrier(&frame) && anchored_frame(vm, stack, index).sp > frame.sp)
        return false;
    return search_nearest_frame(vm, &frame, native->registers, caller);
}

static void move_to(const struct java_frame *frame, struct registers *registers)
{
    *registers = registers_make(registers->cpu, frame->pc, frame->sp, frame->fp);
}

bool walk_step(struct vm *vm, const struct stack *stack, struct registers *registers)
{
    struct java_frame caller;
    if (!find_caller(vm, stack, &caller))
        return false;
    move_to(&caller, registers);
    return true;
}

bool walk_recover(struct vm *vm, const struct stack *stack, struct registers *registers)
{
    struct java_frame frame = anchored_frame(vm, stack, stack->frames.count);
    const struct native_frame *last = vector_last(&stack->frames);
    if ((last && frame.sp <= last->sp) || !java_frame_is_sound(vm, &frame))
        return false;
    move_to(&frame, registers);
    return true;
}

static void attach_frozen(struct vm *vm, struct stack *stack, size_t index, uint64_t thread)
{
    AUTO_VECTOR java_frame_list frozen = chunk_frames(vm, thread);
    vector_for_each (frame, &frozen)
        attach_methods(vm, stack, index, frame);
}

static void attach_frame(struct vm *vm, struct stack *stack, size_t index, struct java_frame frame)
{
    const struct native_frame *native = &stack->frames.items[index];
    const struct java_thread *thread = java_thread_of(vm, stack);
    if (judge_frame(vm, stack, index, &frame) != STANDING_NONE) {
        attach_methods(vm, stack, index, &frame);
    } else if (thread && java_frame_is_barrier(&frame) && !native->interrupted) {
        attach_frozen(vm, stack, index, java_thread_object(vm, thread));
    } else {
        attach_stub(vm, stack, index, &frame);
    }
}

/* The VM knows the caller of a settled method, so a guess there means that we misread the VM. */
static bool has_lost_its_caller(const struct stack *stack, size_t index, const struct blob *blob)
{
    return (blob->kind == BLOB_COMPILED || blob->kind == BLOB_INTERPRETER) &&
           stack->frames.items[index].found_by == FOUND_BY_RUNTIME &&
           index + 1 < stack->frames.count &&
           stack->frames.items[index + 1].found_by != FOUND_BY_RUNTIME;
}

void walk_add_frames(struct vm *vm, struct stack *stack)
{
    if (thread_object_is_virtual(vm, stack->task))
        attach_frozen(vm, stack, 0, stack->task);
    for (size_t i = 0; i < stack->frames.count; i++) {
        struct java_frame frame = frame_of(vm, &stack->frames.items[i]);
        if (!frame.blob)
            continue;
        attach_frame(vm, stack, i, frame);
        if (has_lost_its_caller(stack, i, frame.blob))
            report_add_note(vm->report, "Some Java frames are missing: the caller of a method is "
                                        "not where this JVM's description says.");
    }
}
