/*
 * An FFI gives native code a callback as a closure: a few instructions in anonymous memory. When
 * its owner is collected, the closure goes back to an allocator, which leaves its marks on it.
 */
#include "base/debug.h"
#include "capture/boundary/boundary.h"
#include "names/dialect.h"
#include "names/roles.h"

enum {
    WORD = sizeof(uint64_t),
    CLOSURE_SIZE = 64,
    STRAY_REACH = 512,
    SHORTEST_HEAD = 32, /* its code and its description, which come before its function */
    LONGEST_HEAD = 40,
    LARGEST_CLOSURE_POOL = 64 * KIB,
    LONGEST_ENTRY = 4 * KIB,
    DEEPEST_ENTRY = 6, /* frames between libffi and the fault */
    CHUNK_IN_USE = 2,  /* in the size word of dlmalloc, which is libffi's allocator */
    CHUNK_FLAGS = 7,
};

static bool is_generated_code(const struct target *target, uint64_t address)
{
    const struct target_mapping *mapping = target_mapping_at(target, address);
    return mapping && mapping->executable && !target_module_at(target, address);
}

static bool is_on_free_list(struct target *target, uint64_t closure)
{
    uint64_t link = target_u64(target, closure);
    return link % WORD == 0 && is_generated_code(target, link);
}

/* A chunk that joins the free space at the end of its page keeps its contents. */
static bool is_free_chunk(struct target *target, uint64_t closure)
{
    uint64_t head = target_u64(target, closure - WORD), size = head & ~(uint64_t)CHUNK_FLAGS;
    return !(head & CHUNK_IN_USE) && size >= CLOSURE_SIZE &&
           size <= target_mapping_at(target, closure)->end - closure + WORD;
}

static bool is_freed(struct target *target, uint64_t closure)
{
    return closure % WORD == 0 && is_generated_code(target, closure) &&
           (is_on_free_list(target, closure) || is_free_chunk(target, closure));
}

static bool leads_to(const struct crash *crash, uint64_t pointer, const struct native_frame *callee)
{
    if (!callee->module)
        return callee->pc - pointer < CLOSURE_SIZE;
    return is_generated_code(crash->target, pointer);
}

/* A list's link runs as whatever code its bytes spell, which may be a short jump either way. */
static bool has_strayed_from(const struct crash *crash, uint64_t pointer)
{
    return !crash->top->module && crash->top->pc - pointer + STRAY_REACH < 2 * STRAY_REACH &&
           is_freed(crash->target, pointer);
}

static struct kept_pointer find_in_variable(const struct crash *crash,
                                            const struct native_frame *caller)
{
    AUTO_VECTOR address_list references = crash_references(crash, caller);
    vector_for_each (address, &references) {
        uint64_t pointer = target_u64(crash->target, *address);
        if (pointer && (leads_to(crash, pointer, caller - 1) || has_strayed_from(crash, pointer)))
            return (struct kept_pointer){KNOWN(pointer), crash_variable(crash, *address)};
    }
    return (struct kept_pointer){0};
}

/* An object may have several callbacks, of which one that is free says the most. */
static struct kept_pointer find_in_field(const struct crash *crash,
                                         const struct native_frame *caller)
{
    struct kept_pointer found = {0};
    AUTO_VECTOR kept_words words = crash_kept_words(crash);
    vector_for_each (word, &words) {
        if (!word->on_heap || word->value % WORD || !leads_to(crash, word->value, caller - 1))
            continue;
        found = crash_kept_pointer(crash, word, LAPSE_UNKNOWN);
        if (is_freed(crash->target, word->value))
            break;
    }
    return found;
}

/* The only free chunk of its size is linked to the list's head, which is a variable of libffi's. */
static bool is_alone_on_list(struct target *target, uint64_t closure)
{
    const struct target_module *owner = target_module_at(target, target_u64(target, closure));
    return owner && module_role(owner->path) == ROLE_GLUE && is_free_chunk(target, closure);
}

/* A list's link is no code, so the processor does not get far from it. */
static struct kept_pointer find_before_fault(const struct crash *crash)
{
    uint64_t start = crash->top->pc & -(uint64_t)WORD;
    for (uint64_t closure = start; start - closure < CLOSURE_SIZE / 2; closure -= WORD)
        if (is_generated_code(crash->target, closure) &&
            (is_on_free_list(crash->target, closure) || is_alone_on_list(crash->target, closure)))
            return (struct kept_pointer){KNOWN(closure)};
    return (struct kept_pointer){0};
}

/* The frame of libffi's that called the code which failed, or NULL. */
static const struct native_frame *find_dispatcher(const struct crash *crash)
{
    for (const struct native_frame *frame = crash->top + 1;
         frame < crash->end && frame - crash->top <= DEEPEST_ENTRY; frame++)
        if (frame->module && dialect_of_module(frame->module->path) == &libffi_dialect)
            return frame;
    return NULL;
}

static bool frame_has(const struct crash *crash, const struct native_frame *frame, uint64_t value)
{
    const struct registers *registers = crash_registers(crash, frame);
    for (int number = 0; registers && number < registers->cpu->register_count; number++)
        if (registers_get(registers, number) == value)
            return true;
    for (uint64_t slot = frame->sp; slot < MIN(frame->end, frame->sp + KIB); slot += WORD)
        if (target_u64(crash->target, slot) == value)
            return true;
    return false;
}

/* A closure ends with its description, the FFI's function, and the object that is passed to that.
 */
static bool is_being_run(const struct crash *crash, const struct native_frame *dispatcher,
                         uint64_t function_slot)
{
    uint64_t function = target_u64(crash->target, function_slot);
    uint64_t description = target_u64(crash->target, function_slot - WORD);
    uint64_t object = target_u64(crash->target, function_slot + WORD);
    return dispatcher[-1].pc - function < LONGEST_ENTRY &&
           MIN(object, description) >= NULL_PAGE_END &&
           (frame_has(crash, dispatcher, object) || frame_has(crash, dispatcher, description));
}

static uint64_t freed_closure_around(struct target *target, uint64_t function_slot)
{
    for (uint64_t offset = SHORTEST_HEAD; offset <= LONGEST_HEAD; offset += WORD)
        if (is_freed(target, function_slot - offset))
            return function_slot - offset;
    return 0;
}

/* A caller that has left by a tail call shows no pointer, so each closure is tried. */
static struct kept_pointer find_by_object(const struct crash *crash)
{
    const struct native_frame *dispatcher = find_dispatcher(crash);
    uint64_t closure = 0;
    vector_for_each (mapping, &crash->target->mappings) {
        if (!dispatcher || !mapping->writable ||
            !is_generated_code(crash->target, mapping->start) ||
            mapping->end - mapping->start > LARGEST_CLOSURE_POOL)
            continue;
        for (uint64_t slot = mapping->start; slot < mapping->end; slot += WORD) {
            if (!is_being_run(crash, dispatcher, slot))
                continue;
            closure = freed_closure_around(crash->target, slot);
            if (!closure) /* a live one has that object */
                return (struct kept_pointer){0};
        }
    }
    return closure ? (struct kept_pointer){KNOWN(closure)} : (struct kept_pointer){0};
}

static bool may_have_called_closure(const struct crash *crash, const struct native_frame *caller)
{
    if (!caller || caller == crash->top)
        return false;
    const struct target_module *callee = caller[-1].module;
    return callee ? module_role(callee->path) == ROLE_GLUE : caller - 1 == crash->top;
}

void callback_examine(const struct crash *crash)
{
    const struct native_frame *caller = crash_application_frame(crash);
    struct kept_pointer callback = {0};
    if (may_have_called_closure(crash, caller)) {
        callback = find_in_variable(crash, caller);
        if (!callback.value.known)
            callback = find_in_field(crash, caller);
    }
    if (!callback.value.known)
        callback = find_before_fault(crash);
    if (!callback.value.known && !caller)
        callback = find_by_object(crash);
    if (!callback.value.known)
        return;
    callback.freed = is_freed(crash->target, callback.value.value);
    debug("boundary", "native code called generated code that is %s",
          callback.freed ? "free memory" : "not marked as free");
    crash->report->boundary.callback = callback;
}
