#include "runtimes/go/failure.h"

#include "runtimes/go/frames.h"
#include "runtimes/go/goroutines.h"

#include <inttypes.h>

enum { WORD = sizeof(uint64_t), PANIC_LIMIT = 64, MESSAGE_LIMIT = 256, FRAME_SIZE_LIMIT = 256 };

#define PANICKING WORDS("runtime.fatalpanic")
#define THROWING WORDS("runtime.throw", "runtime.fatal")

bool go_is_failing(struct go *go, const struct stack *stack)
{
    return go_find_frame(go, stack, PANICKING) < stack->frames.count ||
           go_find_frame(go, stack, THROWING) < stack->frames.count;
}

/* Before it prints them, the runtime turns errors into strings. */
static const char *panic_message(struct go *go, uint64_t panic)
{
    struct arena *arena = &go->workspace->report->arena;
    uint64_t type = go_field(go, panic, panic_value);
    uint64_t value = go_word(go, panic, go->layout.panic_value + WORD);
    if (type == 0)
        return "nil";
    if (go_type_kind(go->target, type) == GO_STRING)
        return go_string_at(go, value);
    if (go_type_kind(go->target, type) == GO_INT)
        return arena_format(arena, "%" PRId64, (int64_t)go_word(go, value, 0));
    return arena_format(arena, "a value of type %.*s",
                        SLICE_ARGUMENTS(go_type_name(go->target, &go->table, type)));
}

/* A deferred function may panic in its turn, as the test runner's does. The first is the cause. */
static uint64_t first_panic(struct go *go, uint64_t goroutine)
{
    uint64_t panic = go_field(go, goroutine, panic);
    for (unsigned i = 0; i < PANIC_LIMIT && go_field(go, panic, panic_earlier); i++)
        panic = go_field(go, panic, panic_earlier);
    return panic;
}

/* A core has only the signal with which the runtime ended, but the goroutine keeps its fault. */
static void read_fault(struct go *go, uint64_t goroutine)
{
    struct signal *signal = &go->workspace->report->signal;
    int number = (int)target_u32(go->target, goroutine + go->layout.signal);
    if (string_equals(signal->name, signal_name(number)))
        return;
    *signal = (struct signal){
        .name = signal_name(number),
        .code = signal_code_name(number, (int)go_field(go, goroutine, signal_code)),
        .address = KNOWN(go_field(go, goroutine, signal_address)),
    };
}

static void read_panic(struct go *go, const struct stack *stack)
{
    uint64_t goroutine = goroutine_of(go, stack), panic = first_panic(go, goroutine);
    if (!panic)
        return;
    go->workspace->report->panic.message = panic_message(go, panic);
    if (go_find_frame(go, stack, WORDS("runtime.sigpanic")) < stack->frames.count)
        read_fault(go, goroutine);
}

/* The function prints its argument from a closure in its frame: code, and then the string. */
static void read_fatal_error(struct go *go, const struct native_frame *frame)
{
    for (uint64_t slot = frame->sp; slot < MIN(frame->end, frame->sp + FRAME_SIZE_LIMIT);
         slot += WORD) {
        struct go_function closure;
        uint64_t code = go_word(go, slot, 0);
        if (!go_function_at(&go->table, code, &closure) || closure.entry != code ||
            !string_starts_with_any(closure.name, "runtime.throw.", "runtime.fatal."))
            continue;
        /* Some versions keep the caller's pc and sp before it. */
        for (uint64_t header = slot + WORD; header < frame->end; header += WORD) {
            uint64_t size = go_word(go, header, WORD);
            const char *text = size > 0 && size < MESSAGE_LIMIT ? go_string_at(go, header) : NULL;
            if (text) {
                report_add_message(go->workspace->report, MESSAGE_FATAL, slice_of(text));
                return;
            }
        }
    }
}

void go_read_failure(struct go *go, const struct stack *stack)
{
    size_t thrower = go_find_frame(go, stack, THROWING);
    if (thrower < stack->frames.count)
        read_fatal_error(go, &stack->frames.items[thrower]);
    else if (go_find_frame(go, stack, PANICKING) < stack->frames.count)
        read_panic(go, stack);
}
