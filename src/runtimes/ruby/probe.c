#include "runtimes/ruby/probe.h"

#include "runtimes/ruby/object.h"
#include "runtimes/ruby/receiver.h"

enum { MOST_ENTRIES = 256, FIRST_VARIABLES = 8, CLASS_WORDS = 20 };

/* The tag of a symbol that is no object. */
enum { SYMBOL_TAG = 0x0c, TAG_BITS = 8 };

/* In words: an st_table, its entries, and what follows an object's flags and class. */
enum { TABLE_BOUND = 5, TABLE_ENTRIES = 6, ENTRY_SIZE = 3, ENTRY_KEY = 1, ENTRY_VALUE = 2 };
enum { BODY = 2 };

static uint64_t word_of(struct ruby *ruby, uint64_t base, uint64_t index)
{
    return ruby_word(ruby, base + index * RUBY_WORD);
}

/* A symbol that was made at run time is an object, with its hash and then its name. */
static const char *symbol_name(struct ruby *ruby, uint64_t value)
{
    if ((uint8_t)value == SYMBOL_TAG)
        return ruby_symbol(ruby, value >> TAG_BITS);
    return ruby_has_type(ruby, value, RUBY_SYMBOL)
               ? ruby_string(ruby, word_of(ruby, value, BODY + 1))
               : NULL;
}

static uint64_t table_find(struct ruby *ruby, uint64_t table, const char *name,
                           const char *(*name_of_key)(struct ruby *, uint64_t))
{
    uint64_t entries = word_of(ruby, table, TABLE_ENTRIES);
    uint64_t count = MIN(word_of(ruby, table, TABLE_BOUND), MOST_ENTRIES);
    for (uint64_t entry = 0; entry < count * ENTRY_SIZE; entry += ENTRY_SIZE)
        if (string_equals(name_of_key(ruby, word_of(ruby, entries, entry + ENTRY_KEY)), name))
            return word_of(ruby, entries, entry + ENTRY_VALUE);
    return 0;
}

/* From 3.3 a hash has its table inside it, after its default value. */
static uint64_t hash_find(struct ruby *ruby, uint64_t hash, const char *symbol)
{
    if (!ruby_has_type(ruby, hash, RUBY_HASH))
        return 0;
    uint64_t table = ruby->version >= RUBY_VERSION(3, 3) ? hash + (BODY + 1) * (uint64_t)RUBY_WORD
                                                         : word_of(ruby, hash, BODY);
    return table_find(ruby, table, symbol, symbol_name);
}

static uint64_t find_in_variables(struct ruby *ruby, uint64_t variables, const char *symbol)
{
    uint64_t value = 0;
    for (uint64_t i = 0; !value && i < FIRST_VARIABLES; i++)
        value = hash_find(ruby, word_of(ruby, variables, i), symbol);
    return value;
}

/* Instance variables are in the object, or in an array that it points to; 3.1 has a count first. */
static uint64_t take_step(struct ruby *ruby, uint64_t object, const char *symbol)
{
    uint64_t array = word_of(ruby, object, ruby->version < RUBY_VERSION(3, 2) ? BODY + 1 : BODY);
    bool is_outside = !ruby_is_module(ruby, array) && target_mapping_at(ruby->target, array);
    return find_in_variables(ruby, is_outside ? array : object + BODY * (uint64_t)RUBY_WORD,
                             symbol);
}

/* Until 3.2 it is a hidden instance variable, the first; from 3.3, the only String in a class. */
static const char *class_name(struct ruby *ruby, uint64_t class)
{
    if (ruby->version < RUBY_VERSION(3, 2)) {
        uint64_t variables = word_of(ruby, word_of(ruby, class, BODY + 1), 1);
        return ruby_string(ruby, table_find(ruby, variables, "__classpath__", ruby_symbol));
    }
    if (ruby->version < RUBY_VERSION(3, 3))
        return ruby_string(ruby, word_of(ruby, word_of(ruby, class, BODY + 2), 0));
    const char *name = NULL;
    for (uint64_t i = BODY; !name && i < CLASS_WORDS; i++)
        name = ruby_string(ruby, word_of(ruby, class, i));
    return name;
}

bool ruby_probe(struct ruby *ruby, const struct ruby_frames *frames, struct probe probe,
                struct buffer *out)
{
    uint64_t value = 0;
    vector_for_each (frame, &frames->list)
        if (!value && frame->iseq && runner_has_frame(probe.runner, &frame->shown))
            value = ruby_local(ruby, frame, probe.root);
    for (const char *step; value && (step = probe_take_step(&probe, &ruby->scratch));)
        value = take_step(ruby, value, step);

    if (!ruby_is_module(ruby, value)) {
        buffer_add(out, ruby_string(ruby, value));
    } else {
        const char *name = class_name(ruby, value);
        buffer_add(out, string_starts_with(name, "#") ? NULL : name); /* "#<Class:0x…>" */
    }
    return out->size > 0;
}
