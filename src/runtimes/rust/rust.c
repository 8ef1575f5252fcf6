/*
 * The message and place of a Rust panic that aborts, under `panic=abort` or where it would leave an
 * `extern "C"` function, or that is just entering the unwinder. No symbol is needed, so this serves
 * stripped programs and extensions.
 *
 * The function that aborts or unwinds still holds what it showed the panic hook: the payload, as a
 * pointer and a vtable, beside a pointer to the Location.
 */
#include "base/debug.h"
#include "base/text.h"
#include "runtimes/runtime.h"
#include "target/raised.h"

enum {
    WORD = sizeof(uint64_t),
    ABORT_FRAMES = 12,   /* from the signal to the function that ran the hook */
    UNWINDER_FRAMES = 4, /* and from the unwinder */
    PANIC_FRAME_LIMIT = 512,
    PANIC_DEPTH = 2 * KIB,
    TEXT_LIMIT = 1024,
    LINE_LIMIT = 1000 * 1000,
    STR_SIZE = 2 * WORD,
    STRING_SIZE = 3 * WORD,
    CHUNK_SIZE = MIB,
    HEAP_LIMIT = GIB,
};

struct location {
    uint64_t file, file_size;
    uint32_t line, column;
};

/* A `dyn Any`. Its vtable has the value's size in its second word. */
struct payload {
    uint64_t value, vtable;
};

/* What the unwinder is given. */
struct exception_object {
    char class[8];
    uint64_t cleanup, unused, handler_sp, canary;
    struct payload payload;
};

/* On one line, in the report's arena; or NULL if it is not text. */
static const char *read_str(struct workspace *workspace, uint64_t address, uint64_t size)
{
    AUTO_ARENA struct arena scratch = {0};
    char *bytes = target_text(workspace->target, address, MIN(size, TEXT_LIMIT + 4), &scratch);
    if (!bytes)
        return NULL;
    struct slice text = utf8_head((struct slice){bytes, MIN(size, TEXT_LIMIT + 4)}, TEXT_LIMIT);
    for (struct slice rest = text; rest.size > 0;) {
        uint32_t character = utf8_take(&rest);
        if (character == 0 || character == UTF8_INVALID)
            return NULL;
        if (character == '\n')
            bytes[text.size - rest.size - 1] = ' ';
    }
    return report_text(workspace->report, text);
}

/* A String is a &str and a capacity, in the compiler's order. Other payloads have no message. */
static const char *read_message(struct workspace *workspace, struct payload payload)
{
    struct target *target = workspace->target;
    uint64_t size = target_u64(target, payload.vtable + WORD);
    if (size != STR_SIZE && size != STRING_SIZE)
        return NULL;
    uint64_t length = payload.value + size - WORD, text = target_u64(target, length - WORD);
    if (!target_mapping_at(target, text))
        text = target_u64(target, payload.value);
    return read_str(workspace, text, target_u64(target, length));
}

static bool read_location(struct workspace *workspace, uint64_t address, struct panic *panic)
{
    struct location location;
    if (!target_module_at(workspace->target, address) ||
        !target_read(workspace->target, address, &location, sizeof location) ||
        location.file_size > TEXT_LIMIT || location.line == 0 || location.line > LINE_LIMIT)
        return false;
    panic->file = read_str(workspace, location.file, location.file_size);
    panic->line = location.line;
    return string_ends_with(panic->file, ".rs");
}

/* What is left of an earlier panic does not have its message in the very next frame. */
static bool read_hook_info(struct workspace *workspace, const struct native_frame *frame,
                           bool message_has_moved, struct panic *panic)
{
    struct {
        struct payload payload;
        uint64_t location;
        uint64_t older_location; /* until Rust 1.80 the unformatted message comes before it */
    } info;
    const struct native_frame *caller = frame + 1;
    if (frame->end - frame->sp > PANIC_FRAME_LIMIT)
        return false;
    for (uint64_t slot = frame->sp; slot + sizeof info - WORD <= frame->end; slot += WORD) {
        if (!target_read(workspace->target, slot, &info, sizeof info) ||
            info.payload.value < caller->sp || info.payload.value >= caller->end ||
            !target_module_at(workspace->target, info.payload.vtable) ||
            !(read_location(workspace, info.location, panic) ||
              read_location(workspace, info.older_location, panic)))
            continue;
        panic->message = read_message(workspace, info.payload);
        if (panic->message || message_has_moved)
            return true;
    }
    return false;
}

static bool find_exception_in(struct target *target, uint64_t start, uint64_t size, uint64_t sp,
                              struct exception_object *exception)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *bytes = target_text(target, start, size, &scratch);
    for (size_t offset = 0; bytes && offset < size; offset += WORD)
        if (exception_is_rusts(bytes + offset) &&
            target_read(target, start + offset, exception, sizeof *exception) &&
            exception->handler_sp - sp < PANIC_DEPTH)
            return true;
    return false;
}

static int compare_sizes(const void *left, const void *right)
{
    const struct target_mapping *a = left, *b = right;
    return COMPARE(a->end - a->start, b->end - b->start);
}

/*
 * Nothing points to it any more, but it has the stack pointer of the frame that stopped it. Large
 * mappings come last, since an allocator such as mimalloc reserves gigabytes that it never uses.
 */
static const char *find_first_message(struct workspace *workspace, uint64_t sp)
{
    struct exception_object exception;
    uint64_t searched = 0;
    AUTO_VECTOR VECTOR(struct target_mapping) heaps = {0};
    vector_for_each (mapping, &workspace->target->mappings)
        if (mapping->writable && !mapping->module && mapping->path[0] != '/')
            vector_append(NULL, &heaps, *mapping);
    vector_sort(&heaps, compare_sizes);
    vector_for_each (mapping, &heaps) {
        for (uint64_t start = mapping->start; start < mapping->end; start += CHUNK_SIZE) {
            uint64_t size = MIN(mapping->end - start, CHUNK_SIZE);
            if (find_exception_in(workspace->target, start, size, sp, &exception))
                return read_message(workspace, exception.payload);
            if ((searched += size) > HEAP_LIMIT)
                return NULL;
        }
    }
    return NULL;
}

/* The runtime's own "panic in a function that cannot unwind" is only how the first one ended. */
static void record_panic(struct workspace *workspace, struct panic panic, uint64_t sp)
{
    const char *first = NULL;
    if (string_ends_with(panic.file, "/core/src/panicking.rs") &&
        string_starts_with(panic.message, "panic in a "))
        first = find_first_message(workspace, sp);
    if (first) {
        debug("rule", "a second panic ended the process, and the first is reported");
        report_add_message(workspace->report, MESSAGE_FATAL, slice_of(panic.message));
        panic = (struct panic){.message = first};
    }
    workspace->report->panic = panic;
}

static struct slice compiler_version(const struct target_module *module)
{
    if (!module || !module->file)
        return SLICE("");
    struct slice comment = elf_file_section_bytes(module_file(module->file), ".comment");
    return slice_before(slice_after(comment, "rustc version "), " ");
}

/* For a thread that is at the unwinder's first instruction. */
static bool read_raised(struct target *target, const struct stack *stack,
                        struct exception_object *exception)
{
    uint64_t address = raised_exception(&stack->thread->registers);
    return address && stack->thread->id == target->pid &&
           target_read(target, address, exception, sizeof *exception) &&
           exception_is_rusts(exception->class);
}

static bool rust_is_failing(void *state, const struct stack *stack)
{
    struct exception_object exception;
    return read_raised(((struct workspace *)state)->target, stack, &exception);
}

/* The message is in the exception by now. `resume_unwind` runs no hook, and so has no place. */
static void describe_unwinding(struct workspace *workspace, const struct stack *stack)
{
    struct exception_object exception;
    if (!read_raised(workspace->target, stack, &exception))
        return;
    struct panic panic = {0};
    for (size_t i = 1; i <= UNWINDER_FRAMES && i + 1 < stack->frames.count; i++) {
        if (read_hook_info(workspace, &stack->frames.items[i], true, &panic))
            break;
        panic = (struct panic){0};
    }
    panic.message = read_message(workspace, exception.payload);
    workspace->report->panic = panic;
    report_add_runtime(workspace->report, "rust",
                       compiler_version(workspace->target->modules.items[0]));
}

static void describe_abort(struct workspace *workspace, const struct stack *stack)
{
    size_t left = 0;
    for (size_t i = 0; i + 1 < stack->frames.count; i++) {
        const struct native_frame *frame = &stack->frames.items[i];
        left = frame->interrupted ? ABORT_FRAMES : left - (left > 0);
        struct panic panic;
        if (left > 0 && read_hook_info(workspace, frame, false, &panic)) {
            report_add_runtime(workspace->report, "rust", compiler_version(frame->module));
            record_panic(workspace, panic, frame->sp);
            return;
        }
    }
}

static void rust_describe(void *state, const struct stack *stack, struct thread *thread)
{
    struct workspace *workspace = state;
    if (thread->failing && !workspace->report->signal.name)
        describe_unwinding(workspace, stack);
    else if (thread->failing && string_equals(workspace->report->signal.name, "SIGABRT"))
        describe_abort(workspace, stack);
}

static void *rust_detect(struct workspace *workspace)
{
    return workspace;
}

DEFINE_RUNTIME(rust) = {
    .detect = rust_detect, .is_failing = rust_is_failing, .describe = rust_describe};
