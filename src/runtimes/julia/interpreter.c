#include "runtimes/julia/interpreter.h"

#include "runtimes/julia/value.h"

enum {
    STATE_WORDS = 64, /* the state lies at the bottom of its frame */
    ROOTS_KIND = 3,   /* flags in the first word of a frame of roots */
    ROOTS_OF_INTERPRETER = 2,
    MACRO_DEPTH_LIMIT = 32,
};

/* Where a statement came from: its own place first, then that in each macro expanded there. */
struct origins {
    struct origin {
        uint64_t file; /* a Symbol */
        int32_t line;
    } items[MACRO_DEPTH_LIMIT];
    size_t count;
};

/* To Julia 1.11, a statement has the number of a LineInfoNode, which leads to those around it. */
static void read_line_nodes(struct julia *julia, uint64_t code, uint64_t statement,
                            struct origins *origins)
{
    uint64_t table = value_get(julia, code, "linetable");
    uint64_t number =
        array_item(julia, value_get(julia, code, "codelocs"), statement, sizeof(int32_t));
    uint64_t node = array_item(julia, table, MAX(number, 1) - 1, JULIA_WORD);
    while (value_is(julia, node, "LineInfoNode") && origins->count < MACRO_DEPTH_LIMIT) {
        memmove(origins->items + 1, origins->items, origins->count++ * sizeof *origins->items);
        origins->items[0] = (struct origin){value_get(julia, node, "file"),
                                            (int32_t)value_get(julia, node, "line")};
        node = array_item(julia, table, value_get(julia, node, "inlined_at") - 1, JULIA_WORD);
    }
}

struct source_location {
    int32_t line;
    uint64_t edge, statement; /* from 1: the macro's DebugInfo, and the statement in that */
};

static uint64_t width_for(int32_t largest)
{
    if (largest < UINT8_MAX)
        return sizeof(uint8_t);
    return largest < UINT16_MAX ? sizeof(uint16_t) : sizeof(uint32_t);
}

/* `packed` is a String: a header, the first line, and three numbers for each statement from 1. */
static struct source_location unpack_location(const struct julia *julia, uint64_t packed,
                                              uint64_t statement)
{
    struct {
        int32_t first_line, line_range, largest_edge;
    } header;
    uint64_t bytes = packed + JULIA_WORD;
    if (!target_read(julia->target, bytes, &header, sizeof header))
        return (struct source_location){0};
    uint64_t line_width = width_for(header.line_range);
    uint64_t edge_width = header.largest_edge ? width_for(header.largest_edge) : 0;
    uint64_t stride = line_width + 2 * edge_width;
    uint64_t offset = sizeof header + line_width + (statement - 1) * stride;
    if (statement == 0 || offset + stride > julia_word(julia, packed, 0))
        return (struct source_location){0};

    uint64_t line = julia_member(julia, bytes, (struct member){offset, line_width});
    struct source_location location = {
        .line = line ? (int32_t)(line + (uint32_t)header.first_line - 1) : 0};
    if (edge_width) {
        struct member edge = {offset + line_width, edge_width};
        location.edge = julia_member(julia, bytes, edge);
        location.statement = julia_member(julia, bytes + edge_width, edge);
    }
    return location;
}

static void read_debug_info(struct julia *julia, uint64_t info, uint64_t statement,
                            struct origins *origins)
{
    while (value_is(julia, info, "DebugInfo") && origins->count < MACRO_DEPTH_LIMIT) {
        struct source_location location =
            unpack_location(julia, value_get(julia, info, "codelocs"), statement);
        uint64_t definition = value_get(julia, info, "def");
        origins->items[origins->count++] = (struct origin){
            value_is(julia, definition, "Symbol") ? definition
                                                  : value_get(julia, definition, "file"),
            location.line};
        info = simple_vector_item(julia, value_get(julia, info, "edges"), location.edge - 1);
        statement = location.statement;
    }
}

static void attach_activation(struct julia *julia, uint64_t state, struct stack *stack,
                              size_t index)
{
    const typeof(julia->layout.interpreter) *layout = &julia->layout.interpreter;
    uint64_t code = julia_member(julia, state, layout->code);
    uint64_t statement = julia_member(julia, state, layout->statement);
    struct origins origins = {0};
    uint64_t info = value_get(julia, code, "debuginfo");
    if (info)
        read_debug_info(julia, info, statement + 1, &origins);
    else
        read_line_nodes(julia, code, statement, &origins);

    struct arena *arena = &julia->report->arena;
    uint64_t method = value_get(julia, julia_member(julia, state, layout->method), "def");
    const char *name = value_is(julia, method, "Method")
                           ? symbol_text(julia, value_get(julia, method, "name"), arena)
                           : "top-level scope";
    for (size_t i = origins.count; i--;)
        stack_attach(stack, index,
                     &(struct frame){
                         .function = i ? "macro expansion" : name,
                         .language = LANGUAGE_JULIA,
                         .file = symbol_text(julia, origins.items[i].file, arena),
                         .line = MAX(origins.items[i].line, 0),
                         .found_by = FOUND_BY_RUNTIME,
                         .inlined = i > 0,
                     });
}

/*
 * The state is followed by the address of the function's own frame, once it is ready, and then by
 * a frame of roots. Those are chained from the task, but Julia's crash handler cuts the chain.
 */
static uint64_t find_state(const struct julia *julia, const struct native_frame *frame)
{
    uint64_t frame_address = frame->end - 2 * JULIA_WORD;
    uint64_t words = frame->end ? (frame->end - frame->sp) / JULIA_WORD : 0;
    for (uint64_t i = 0; i < MIN(words, STATE_WORDS); i++)
        if (julia_word(julia, frame->sp, i) == frame_address &&
            (julia_word(julia, frame->sp, i + 1) & ROOTS_KIND) == ROOTS_OF_INTERPRETER)
            return frame->sp + i * JULIA_WORD - julia->layout.interpreter.whole.size;
    return 0;
}

void interpreter_add_frames(struct julia *julia, struct stack *stack)
{
    for (size_t i = 0; i < stack->frames.count; i++) {
        const struct native_frame *frame = &stack->frames.items[i];
        if (frame->module != julia->internal ||
            !string_contains(native_frame_symbol(frame), "_interpret_"))
            continue;
        uint64_t state = find_state(julia, frame);
        if (state)
            attach_activation(julia, state, stack, i);
    }
}
