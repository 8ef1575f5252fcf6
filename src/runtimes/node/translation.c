#include "runtimes/node/translation.h"

/* The first two opcodes describe a frame of the interpreter. */
enum { LAST_FRAME_OPCODE = 1 };

struct step {
    unsigned opcode;
    uint64_t operands[2]; /* the others are of no use here */
};
typedef VECTOR(struct step) step_list;

/* Opcodes past the last are short for it, with the operand that is their distance from the end. */
static struct step take_step(const struct v8_opcodes *opcodes, struct cursor *bytes)
{
    unsigned count = (unsigned)strlen(opcodes->operands);
    struct step step = {cursor_u8(bytes)};
    if (step.opcode >= count)
        return (struct step){count - 1, {step.opcode - count}};
    for (size_t i = 0; i < (size_t)(opcodes->operands[step.opcode] - '0'); i++) {
        uint64_t operand = cursor_uleb128(bytes);
        if (i < COUNT_OF(step.operands))
            step.operands[i] = operand;
    }
    return step;
}

static bool opens_translation(const struct v8_opcodes *opcodes, struct step step)
{
    return step.opcode == opcodes->begin || step.opcode == opcodes->begin + 1;
}

/* The last opcode stands for so many steps at the same place in `basis`, an earlier translation. */
static bool read_steps(const struct v8_opcodes *opcodes, struct cursor bytes, size_t start,
                       const step_list *basis, step_list *steps)
{
    size_t borrow = strlen(opcodes->operands) - 1;
    cursor_seek(&bytes, start);
    if (!opens_translation(opcodes, take_step(opcodes, &bytes)))
        return false;
    while (cursor_remaining(&bytes)) {
        struct step step = take_step(opcodes, &bytes);
        if (opens_translation(opcodes, step))
            break;
        if (step.opcode != borrow) {
            vector_append(NULL, steps, step);
            continue;
        }
        for (uint64_t i = 0; i < step.operands[0]; i++) {
            if (steps->count >= basis->count)
                return false;
            vector_append(NULL, steps, basis->items[steps->count]);
        }
    }
    return !bytes.failed;
}

/* The sign is the lowest bit. */
static int64_t as_signed(uint64_t operand)
{
    int64_t magnitude = (int64_t)(operand >> 1);
    return operand & 1 ? -magnitude : magnitude;
}

bool translation_read(const struct v8_opcodes *opcodes, struct cursor translations, size_t start,
                      translated_frames *frames)
{
    struct cursor opening = translations;
    cursor_seek(&opening, start);
    uint64_t distance_to_basis = take_step(opcodes, &opening).operands[0];

    AUTO_VECTOR step_list basis = {0};
    AUTO_VECTOR step_list steps = {0};
    if (distance_to_basis > 0 &&
        !read_steps(opcodes, translations, start - distance_to_basis, &(step_list){0}, &basis))
        return false;
    if (!read_steps(opcodes, translations, start, &basis, &steps))
        return false;
    vector_for_each (step, &steps)
        if (step->opcode <= LAST_FRAME_OPCODE)
            *vector_push(NULL, frames) = (struct translated_frame){as_signed(step->operands[0]),
                                                                   as_signed(step->operands[1])};
    return true;
}
