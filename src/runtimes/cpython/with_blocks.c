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

/* The stack has the bound __exit__, or from 3.14 the manager itself. */
static void add_block(struct cpython *python, const struct cpython_frame *frame,
                      struct handler handler, address_list *managers)
{
    if (!calls_exit(python, frame->code->address, handler))
        return;
    uint64_t item = cpython_stack_item(python, frame, handler.depth - 1);
    bool bound = string_is_any(cpython_type_of(python, item)->name, "method", "builtin_method",
                               "builtin_function_or_method");
    vector_append(NULL, managers, bound ? cpython_body(python, item, 1) : item);
}

static void add_from_table(struct cpython *python, const struct cpython_frame *frame,
                           address_list *managers)
{
    struct handler handler = {.offset = (uint64_t)frame->offset};
    for (int i = 0;
         i < MOST_BLOCKS && find_handler(frame->code->handlers, handler.offset, &handler); i++)
        add_block(python, frame, handler, managers);
}

static void add_from_block_stack(struct cpython *python, const struct cpython_frame *frame,
                                 address_list *managers)
{
    enum { SETUP_FINALLY = 122 };
    struct {
        uint32_t type, handler, level;
    } block;
    uint64_t blocks = frame->address + python->at.frame_blocks;
    uint32_t count = target_u32(python->target, frame->address + python->at.frame_block_count);
    uint64_t unit = python->minor == 10 ? CPYTHON_CODE_UNIT : 1;
    for (uint32_t i = 0; i < count && i < MOST_BLOCKS; i++)
        if (target_read(python->target, blocks + i * sizeof block, &block, sizeof block) &&
            block.type == SETUP_FINALLY)
            add_block(python, frame, (struct handler){block.handler * unit, block.level}, managers);
}

static void add_own_blocks(struct cpython *python, const struct cpython_frame *frame,
                           address_list *managers)
{
    if (python->minor >= 11)
        add_from_table(python, frame, managers);
    else
        add_from_block_stack(python, frame, managers);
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
