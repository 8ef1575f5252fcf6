#include "runtimes/dotnet/failure.h"

#include "base/unicode.h"
#include "runtimes/dotnet/assembly.h"
#include "runtimes/dotnet/bounds.h"
#include "runtimes/dotnet/threads.h"
#include "unwind/step.h"

enum { WORD = sizeof(uint64_t), THREAD_LIMIT = 1 << 16, MESSAGE_LIMIT = 1024 };
enum { HANDLER_FRAMES = 32, HANDLER_FRAME_SIZE = 16 * KIB };
enum {
    ARRAY_LENGTH = 8,
    ARRAY_DATA = 16,
    TRACE_HEADER = 16,
    TRACE_LIMIT = 1024,
    ENDS_EARLIER_THROW = 1
};

/* Whether a signal's context lies at `address`, and has `frame` faulting on another stack. */
static bool is_context_of(struct clr *clr, uint64_t address, const struct native_frame *frame,
                          struct registers *registers)
{
    struct target *target = clr->target;
    uint64_t context[REGSET_WORD_LIMIT];
    if (!unwind_is_trampoline(target, target_u64(target, address - WORD)) ||
        !unwind_read_signal_context(target, address, context))
        return false;
    struct registers faulting = registers_from_signal_context(target->cpu, context);
    if (registers_pc(&faulting) != frame->pc ||
        target_mapping_at(target, registers_sp(&faulting)) == target_mapping_at(target, frame->sp))
        return false;
    *registers = faulting;
    return true;
}

bool clr_find_overflow(struct clr *clr, const struct stack *stack, size_t index,
                       struct registers *registers)
{
    if (index > HANDLER_FRAMES || stack_find_symbol(stack, 0, index, WORDS("abort")) >= index)
        return false;
    const struct native_frame *frame = &stack->frames.items[index];
    for (size_t i = index; i-- > 0 && stack->frames.items[i].module == clr->coreclr;) {
        const struct native_frame *callee = &stack->frames.items[i];
        for (uint64_t slot = callee->sp; slot < MIN(callee->end, callee->sp + HANDLER_FRAME_SIZE);
             slot += WORD)
            if (is_context_of(clr, target_u64(clr->target, slot), frame, registers))
                return true;
    }
    return false;
}

static const char *read_text(struct clr *clr, uint64_t characters, size_t length)
{
    struct slice units = {.size = MIN(length, MESSAGE_LIMIT) * sizeof(uint16_t)};
    units.data = target_text(clr->target, characters, units.size, &clr->arena);
    AUTO_BUFFER struct buffer text = {0};
    if (units.data)
        unicode_decode(UTF16_LITTLE_ENDIAN, &units, &text);
    return report_text(clr->workspace->report, buffer_slice(&text));
}

static const char *read_string(struct clr *clr, uint64_t string)
{
    const struct clr_offsets *at = &clr->layout.at;
    return read_text(clr, string + (uint64_t)at->string_characters,
                     target_u32(clr->target, string + (uint64_t)at->string_length));
}

static const char *read_callback_complaint(struct clr *clr, uint64_t address)
{
    static const uint16_t opening[] = u"A callback was made on";
    size_t length = 0;
    for (; length < MESSAGE_LIMIT; length++) {
        uint16_t unit = target_u16(clr->target, address + length * sizeof unit);
        if (length + 1 < sizeof opening / sizeof *opening && unit != opening[length])
            return NULL;
        if (!unit)
            break;
    }
    return read_text(clr, address, length);
}

/* The functions that print it and abort are stripped, but have its address in their frames. */
static void read_fatal_message(struct clr *clr, const struct stack *stack)
{
    size_t abort = stack_find_symbol(stack, 0, HANDLER_FRAMES, WORDS("abort"));
    for (size_t i = abort + 1;
         i < stack->frames.count && stack->frames.items[i].module == clr->coreclr; i++) {
        const struct native_frame *frame = &stack->frames.items[i];
        for (uint64_t slot = frame->sp; slot < MIN(frame->end, frame->sp + HANDLER_FRAME_SIZE);
             slot += WORD) {
            const char *message = read_callback_complaint(clr, target_u64(clr->target, slot));
            if (message) {
                report_add_message(clr->workspace->report, MESSAGE_FATAL, slice_of(message));
                return;
            }
        }
    }
}

static uint64_t find_thread(struct clr *clr, pid_t id)
{
    const struct clr_offsets *at = &clr->layout.at;
    uint64_t store = clr_pointer(clr, clr->layout.thread_store, 0);
    uint64_t link = clr_pointer(clr, store, at->first_thread);
    for (unsigned i = 0; link && i < THREAD_LIMIT; i++, link = clr_pointer(clr, link, 0)) {
        uint64_t thread = link - (uint64_t)at->thread_link;
        if (clr_pointer(clr, thread, at->thread_id) == (uint64_t)id)
            return thread;
    }
    return 0;
}

static bool fails_fast(const struct thread *thread)
{
    const struct frame *managed = clr_innermost_frame(thread);
    return managed && string_ends_with(managed->function, "Environment.FailFast");
}

/* A handler that is running has an exception in flight too, and may abort for its own reasons. */
static bool runtime_aborts(struct clr *clr, const struct stack *stack)
{
    size_t abort = stack_find_symbol(stack, 0, stack->frames.count, WORDS("abort"));
    return abort + 1 < stack->frames.count && stack->frames.items[abort + 1].module == clr->coreclr;
}

/* An entry of an exception's own stack trace. Its address lies inside the instruction. */
struct traced_call {
    uint64_t address, sp, method, flags;
};

/* The trace is an array of bytes: a count, the thread, and then the calls, innermost first. */
static bool read_traced_call(struct clr *clr, uint64_t trace, size_t index,
                             struct traced_call *call)
{
    uint64_t offset = TRACE_HEADER + index * sizeof *call;
    return index < MIN(target_u32(clr->target, trace + ARRAY_DATA), TRACE_LIMIT) &&
           offset + sizeof *call <= target_u32(clr->target, trace + ARRAY_LENGTH) &&
           target_read(clr->target, trace + ARRAY_DATA + offset, call, sizeof *call);
}

/* `await` throws an exception again, when the calls that first threw it have left the stack. */
static void add_earlier_throws(struct clr *clr, uint64_t exception, struct thread *thread)
{
    struct report *report = clr->workspace->report;
    uint64_t trace = clr_pointer(clr, exception, clr->layout.at.exception_trace);
    const struct frame *innermost = clr_innermost_frame(thread);
    if (!trace || !innermost)
        return;
    struct traced_call call;
    size_t count = 0;
    for (size_t i = 0; read_traced_call(clr, trace, i, &call); i++)
        if (call.flags & ENDS_EARLIER_THROW)
            count = i + 1;

    size_t place = (size_t)(innermost - thread->frames.items);
    for (size_t i = 0; i < count && read_traced_call(clr, trace, i, &call); i++) {
        struct clr_code code;
        struct number il_offset = {0};
        if (clr_code_at(clr, call.address, &code) && code.method == call.method)
            il_offset = clr_il_offset(clr, &code, call.address);
        struct frame frame = {.found_by = FOUND_BY_RUNTIME};
        if (!clr_name_frame(clr, call.method, il_offset, &frame))
            return;
        *vector_insert(&report->arena, &thread->frames, place + i) = frame;
        if (i == 0)
            report_add_note(report, "The exception was thrown again. The innermost .NET frames are "
                                    "from its own trace, and had left the stack by then.");
    }
}

static void read_exception(struct clr *clr, const struct stack *stack, struct thread *thread)
{
    const struct clr_offsets *at = &clr->layout.at;
    uint64_t own = find_thread(clr, stack->thread->inner_id);
    if (!clr_pointer(clr, own, at->thread_exception) || !runtime_aborts(clr, stack))
        return;
    uint64_t exception = clr_pointer(clr, clr_pointer(clr, own, at->thread_last_thrown), 0);
    clr->workspace->report->exception = (struct exception){
        .type = clr_type_name(clr, clr_object_type(clr, exception)),
        .message = read_string(clr, clr_pointer(clr, exception, at->exception_message)),
    };
    add_earlier_throws(clr, exception, thread);
}

/* The string whose characters begin at an address, or 0. */
static uint64_t string_around(struct clr *clr, uint64_t characters)
{
    uint64_t string = characters - (uint64_t)clr->layout.at.string_characters;
    bool is_string =
        string % WORD == 0 && target_mapping_at(clr->target, string) &&
        string_equals(clr_type_name(clr, clr_object_type(clr, string)), "System.String");
    return is_string ? string : 0;
}

static void add_strings_in(struct clr *clr, const struct native_frame *frame, string_list *strings)
{
    for (uint64_t slot = frame->sp; slot < MIN(frame->end, frame->sp + HANDLER_FRAME_SIZE);
         slot += WORD) {
        uint64_t string = string_around(clr, target_u64(clr->target, slot));
        const char *text = string ? read_string(clr, string) : NULL;
        if (text && !string_list_contains(strings, text))
            vector_append(NULL, strings, text);
    }
}

/*
 * FailFast gives the runtime pointers to the characters of its message and, for Debug.Assert, of a
 * heading. Nothing else leaves such a pointer in the runtime's frames, so more than two are stale.
 */
static void read_fail_fast(struct clr *clr, const struct stack *stack)
{
    AUTO_VECTOR string_list strings = {0};
    for (size_t i = 0; i < stack->frames.count && stack->frames.items[i].module; i++)
        if (stack->frames.items[i].module == clr->coreclr)
            add_strings_in(clr, &stack->frames.items[i], &strings);
    if (strings.count == 0 || strings.count > 2)
        return;

    AUTO_BUFFER struct buffer message = {0};
    vector_for_each (text, &strings)
        for (struct slice rest = slice_of(*text), line; slice_take_field(&rest, '\n', &line);)
            if (!slice_starts_with(line, "   at ")) /* Debug.Assert appends the stack */
                buffer_format(&message, " %.*s", SLICE_ARGUMENTS(line));
    report_add_message(clr->workspace->report, MESSAGE_FATAL, slice_trim(buffer_slice(&message)));
}

static bool has_overflowed(struct clr *clr, const struct stack *stack)
{
    struct registers registers;
    for (size_t i = 0; i < stack->frames.count; i++)
        if (!stack->frames.items[i].module)
            return clr_find_overflow(clr, stack, i, &registers);
    return false;
}

void clr_read_failure(struct clr *clr, const struct stack *stack, struct thread *thread)
{
    if (fails_fast(thread)) {
        read_fail_fast(clr, stack);
        return;
    }
    if (!has_overflowed(clr, stack)) {
        read_exception(clr, stack, thread);
        read_fatal_message(clr, stack);
        return;
    }
    report_add_message(clr->workspace->report, MESSAGE_FATAL, SLICE("Stack overflow."));
    /* The thread's registers are on the spare stack, and cannot be held against its own. */
    thread->stack_start = thread->stack_end = (struct number){0};
}
