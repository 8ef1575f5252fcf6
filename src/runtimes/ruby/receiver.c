#include "runtimes/ruby/receiver.h"

#include "base/buffer.h"
#include "runtimes/ruby/iseq.h"
#include "runtimes/ruby/object.h"

enum {
    MOST_OPERANDS = 2, /* of a call, and of the instructions that load a variable */
    MOST_LOCALS = 256,
    MOST_SCOPES = 16,
    MOST_SEGMENTS = 8,
    ENVIRONMENT_HEADER = 3, /* words, from the environment pointer down to the last local */
};

/* The variables of one scope: the IDs of their names, and their values. */
struct locals {
    uint64_t names, values, count;
};

static struct locals locals_of(struct ruby *ruby, uint64_t iseq, uint64_t environment)
{
    uint64_t count =
        target_u32(ruby->target, ruby_iseq_field(ruby, iseq, ruby->at.body_local_count));
    return (struct locals){
        .names = ruby_word(ruby, ruby_iseq_field(ruby, iseq, ruby->at.body_local_names)),
        .values = environment - (count + ENVIRONMENT_HEADER - 1) * RUBY_WORD,
        .count = MIN(count, MOST_LOCALS),
    };
}

uint64_t ruby_local(struct ruby *ruby, const struct ruby_frame *frame, struct slice name)
{
    struct locals locals = locals_of(ruby, frame->iseq, frame->environment);
    for (uint64_t i = 0; i < locals.count; i++)
        if (slice_is(name, ruby_symbol(ruby, ruby_word(ruby, locals.names + i * RUBY_WORD))))
            return ruby_word(ruby, locals.values + i * RUBY_WORD);
    return 0;
}

static const char *name_in_scope(struct ruby *ruby, uint64_t iseq, uint64_t environment,
                                 uint64_t value)
{
    struct locals locals = locals_of(ruby, iseq, environment);
    for (uint64_t i = 0; i < locals.count; i++)
        if (ruby_word(ruby, locals.values + i * RUBY_WORD) == value)
            return ruby_symbol(ruby, ruby_word(ruby, locals.names + i * RUBY_WORD));
    return NULL;
}

static const char *name_of_local(struct ruby *ruby, const struct ruby_frame *frame, uint64_t value)
{
    const char *name = NULL;
    uint64_t iseq = frame->iseq, environment = frame->environment;
    for (int depth = 0; !name && iseq && environment && depth < MOST_SCOPES; depth++) {
        name = name_in_scope(ruby, iseq, environment, value);
        iseq = ruby_word(ruby, ruby_iseq_field(ruby, iseq, ruby->at.body_parent));
        environment = ruby_enclosing_environment(ruby, environment);
    }
    return name;
}

/* In threaded code an instruction is the address of its handler, which no operand is. */
static uint64_t previous_instruction(struct ruby *ruby, uint64_t instruction)
{
    for (int operands = 0; instruction && operands <= MOST_OPERANDS; operands++) {
        instruction -= RUBY_WORD;
        const struct target_mapping *mapping =
            target_mapping_at(ruby->target, ruby_word(ruby, instruction));
        if (mapping && mapping->module == ruby->module && mapping->executable)
            return instruction;
    }
    return 0;
}

/* From 3.2 the cache of a constant lists the IDs of its path. */
static const char *name_of_constant(struct ruby *ruby, uint64_t cache)
{
    AUTO_BUFFER struct buffer path = {0};
    uint64_t segments = ruby_word(ruby, cache + ruby->at.constant_cache_names), id;
    for (uint64_t i = 0; i < MOST_SEGMENTS && (id = ruby_word(ruby, segments + i * RUBY_WORD)); i++)
        buffer_format(&path, "%s%s", i ? "::" : "", ruby_symbol(ruby, id) ?: "");
    return arena_slice(&ruby->scratch, buffer_slice(&path));
}

static bool is_constant(const char *name)
{
    return name && ((*name >= 'A' && *name <= 'Z') || *name == ':');
}

/* A call without arguments follows the instruction that loads its receiver. */
static const char *name_in_bytecode(struct ruby *ruby, const struct ruby_frame *frame)
{
    uint64_t load = previous_instruction(ruby, previous_instruction(ruby, frame->pc));
    uint64_t operand = ruby_word(ruby, load + RUBY_WORD);
    const char *name = ruby_symbol(ruby, operand);
    if (string_starts_with_any(name, "@", "$"))
        return name;
    /* 3.1 looks the constant up by its ID, and then caches it. */
    name = ruby->at.constant_cache_names
               ? name_of_constant(ruby, operand)
               : ruby_symbol(ruby, ruby_word(ruby, previous_instruction(ruby, load) + RUBY_WORD));
    return is_constant(name) && target_mapping_at(ruby->target, operand) ? name : NULL;
}

static bool takes_no_argument(const char *label)
{
    return string_ends_with(label, "synchronize") || string_ends_with(label, "lock") ||
           string_ends_with(label, "enter") || string_ends_with(label, "pop");
}

char *ruby_name_receiver(struct ruby *ruby, const struct ruby_frames *frames, uint64_t object)
{
    const char *callee = NULL;
    vector_for_each (frame, &frames->list) {
        if (!frame->is_core) {
            const char *name = takes_no_argument(callee) ? name_in_bytecode(ruby, frame) : NULL;
            return arena_string(&ruby->workspace->report->arena,
                                name ?: name_of_local(ruby, frame, object));
        }
        callee = frame->shown.function;
    }
    return NULL;
}
