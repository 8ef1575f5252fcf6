#include "runtimes/cpython/with_blocks.h"

#include "runtimes/cpython/object.h"

enum { MOST_BLOCKS = 64, MOST_GENERATORS = 4 };

struct handler {
    uint64_t offset; /* in bytes */
    uint64_t depth;  /* of the value stack when it begins */
};

/* Six bits a byte, highest first. */
static uint64_t take_varint(struct cursor *table)
{
    enum { BITS = 6, MORE = 1 << BITS };
    uint64_t value = 0;
    for (uint8_t byte = MORE; byte & MORE;) {
        byte = cursor_u8(table);
        value = value << BITS | (byte & (MORE - 1));
    }
    return value;
}

/* From 3.11 a table gives each range of instructions its innermost handler. */
static bool find_handler(struct cursor table, uint64_t offset, struct handler *handler)
{
    while (cursor_remaining(&table)) {
        uint64_t start = take_varint(&table) * CPYTHON_CODE_UNIT;
        uint64_t size = take_varint(&table) * CPYTHON_CODE_UNIT;
        handler->offset = take_varint(&table) * CPYTHON_CODE_UNIT;
        handler->depth = take_varint(&table) >> 1;
        if (offset - start < size)
            return true;
    }
    return false;
}

/* From 3.11 every handler begins by pushing the exception. */
static bool calls_exit(struct cpython *python, uint64_t code, struct handler handler)
{
    const struct cpython_offsets *at = &python->at;
    uint64_t first =
        python->minor >= 11
            ? code + at->code_bytecode + CPYTHON_CODE_UNIT
            : cpython_bytes(python, cpython_word(python, code + at->code_bytes)).address;
    return handler.depth > 0 &&
           target_u8(python->target, first + handler.offset) == at->with_opcode;
}

struct handlers {
    struct handler items[MOST_BLOCKS]; /* innermost first */
    size_t count;
};

static void read_table(const struct cpython_frame *frame, struct handlers *handlers)
{
    struct handler handler = {.offset = (uint64_t)frame->offset};
    while (handlers->count < MOST_BLOCKS &&
           find_handler(frame->code->handlers, handler.offset, &handler))
        handlers->items[handlers->count++] = handler;
}

static void read_block_stack(struct cpython *python, const struct cpython_frame *frame,
                             struct handlers *handlers)
{
    enum { SETUP_FINALLY = 122 };
    struct {
        uint32_t type, handler, level;
    } block;
    uint64_t blocks = frame->address + python->at.frame_blocks;
    uint32_t count = target_u32(python->target, frame->address + python->at.frame_block_count);
    uint64_t unit = python->minor == 10 ? CPYTHON_CODE_UNIT : 1;
    for (uint32_t i = MIN(count, MOST_BLOCKS); i-- > 0;)
        if (target_read(python->target, blocks + i * sizeof block, &block, sizeof block) &&
            block.type == SETUP_FINALLY)
            handlers->items[handlers->count++] =
                (struct handler){block.handler * unit, block.level};
}

static void read_handlers(struct cpython *python, const struct cpython_frame *frame,
                          struct handlers *handlers)
{
    handlers->count = 0;
    if (python->minor >= 11)
        read_table(frame, handlers);
    else
        read_block_stack(python, frame, handlers);
}

uint64_t cpython_block_depth(struct cpython *python, const struct cpython_frame *frame)
{
    struct handlers handlers;
    read_handlers(python, frame, &handlers);
    return handlers.count ? handlers.items[0].depth : 0;
}

/* The stack has the bound __exit__, or from 3.14 the manager itself. */
static void add_own_blocks(struct cpython *python, const struct cpython_frame *frame,
                           address_list *managers)
{
    struct handlers handlers;
    read_handlers(python, frame, &handlers);
    for (size_t i = 0; i < handlers.count; i++) {
        struct handler handler = handlers.items[i];
        if (calls_exit(python, frame->code->address, handler))
            vector_append(
                NULL, managers,
                cpython_unbind(python, cpython_stack_item(python, frame, handler.depth - 1)));
    }
}

bool cpython_read_manager(struct cpython *python, uint64_t manager, struct cpython_frame *frame)
{
    return cpython_derives_from(python, manager, "_GeneratorContextManagerBase") &&
           cpython_read_coroutine(python, cpython_attribute(python, manager, "gen"), frame);
}

void cpython_add_entered(struct cpython *python, const struct cpython_frame *frame,
                         address_list *managers)
{
    size_t next = managers->count;
    add_own_blocks(python, frame, managers);
    for (int generators = 0; next < managers->count && generators < MOST_GENERATORS; next++) {
        struct cpython_frame inner;
        if (!cpython_read_manager(python, managers->items[next], &inner))
            continue;
        generators++;
        add_own_blocks(python, &inner, managers);
    }
}
