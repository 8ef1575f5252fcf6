#include "runtimes/ruby/iseq.h"

#include "runtimes/ruby/object.h"

enum iseq_type {
    ISEQ_TOP,
    ISEQ_METHOD,
    ISEQ_BLOCK,
    ISEQ_CLASS,
    ISEQ_RESCUE,
    ISEQ_ENSURE,
    ISEQ_EVAL,
    ISEQ_MAIN,
    ISEQ_PLAIN,
};

enum { DEEPEST_NESTING = 256 };

static uint64_t body_word(struct ruby *ruby, uint64_t iseq, uint32_t offset)
{
    return ruby_word(ruby, ruby_iseq_field(ruby, iseq, offset));
}

static uint32_t body_number(struct ruby *ruby, uint64_t iseq, uint32_t offset)
{
    return target_u32(ruby->target, ruby_iseq_field(ruby, iseq, offset));
}

static enum iseq_type type_of(struct ruby *ruby, uint64_t iseq)
{
    return (enum iseq_type)body_number(ruby, iseq, ruby->at.body_type);
}

bool ruby_iseq_is_handler(struct ruby *ruby, uint64_t iseq)
{
    return type_of(ruby, iseq) == ISEQ_RESCUE || type_of(ruby, iseq) == ISEQ_ENSURE;
}

/* An anonymous module's path, and that of all within it, begins with "#<". */
static const char *permanent_name(struct ruby *ruby, uint64_t module)
{
    if (!ruby->class_path || !ruby_is_module(ruby, module))
        return NULL;
    const char *path = ruby_string(ruby, ruby_word(ruby, module + ruby->class_path));
    return string_starts_with(path, "#") ? NULL : path;
}

static const char *qualify(struct ruby *ruby, uint64_t method, const char *name)
{
    if (!name || !method)
        return name;
    uint64_t owner = ruby_word(ruby, method + ruby->at.method_owner);
    uint64_t attached = ruby_word(ruby, owner + ruby->class_attached);
    bool singleton = ruby_class_of(ruby, attached) == owner;
    const char *prefix = permanent_name(ruby, singleton ? attached : owner);
    return prefix ? arena_format(&ruby->scratch, "%s%c%s", prefix, singleton ? '.' : '#', name)
                  : name;
}

static const char *own_label(struct ruby *ruby, uint64_t iseq)
{
    return ruby_string(ruby, body_word(ruby, iseq, ruby->at.body_label));
}

/* Names the method, class body or file that the iseq is in, after the blocks that lead there. */
static const char *qualified_label(struct ruby *ruby, uint64_t iseq, uint64_t method)
{
    int blocks = 0;
    bool nested = false;
    for (int depth = 0; depth < DEEPEST_NESTING; depth++) {
        enum iseq_type type = type_of(ruby, iseq);
        uint64_t parent = body_word(ruby, iseq, ruby->at.body_parent);
        nested |= type == ISEQ_BLOCK || type == ISEQ_PLAIN;
        blocks += type == ISEQ_BLOCK;
        if (!parent || type == ISEQ_TOP || type == ISEQ_METHOD || type == ISEQ_CLASS ||
            type == ISEQ_MAIN)
            break;
        iseq = parent;
    }
    const char *label =
        qualify(ruby, type_of(ruby, iseq) == ISEQ_METHOD ? method : 0, own_label(ruby, iseq));
    if (!label || !nested)
        return label;
    return blocks > 1 ? arena_format(&ruby->scratch, "block (%d levels) in %s", blocks, label)
                      : arena_format(&ruby->scratch, "block in %s", label);
}

static const char *read_label(struct ruby *ruby, uint64_t iseq, uint64_t method)
{
    if (iseq)
        return ruby->version >= RUBY_VERSION(3, 4) ? qualified_label(ruby, iseq, method)
                                                   : own_label(ruby, iseq);
    uint64_t definition = ruby_word(ruby, method + ruby->at.method_definition);
    return qualify(ruby, method,
                   ruby_symbol(ruby, ruby_word(ruby, definition + ruby->at.definition_name)));
}

const char *ruby_iseq_label(struct ruby *ruby, uint64_t iseq, uint64_t method)
{
    uint64_t key[] = {iseq, method};
    struct map_entry *entry =
        map_insert_text(&ruby->labels, (struct slice){(const char *)key, sizeof key}, NULL);
    if (!entry->pointer)
        entry->pointer =
            arena_string(&ruby->workspace->report->arena, read_label(ruby, iseq, method));
    return entry->pointer;
}

const char *ruby_cfunc_label(struct ruby *ruby, uint64_t method)
{
    return method ? ruby_iseq_label(ruby, 0, method) : NULL;
}

const char *ruby_iseq_path(struct ruby *ruby, uint64_t iseq)
{
    /* A string, or a pair of the path as it was given and the real path. */
    uint64_t path = body_word(ruby, iseq, ruby->at.body_path);
    struct map_entry *entry = map_insert(&ruby->paths, path, NULL);
    if (!entry->pointer)
        entry->pointer = arena_string(&ruby->workspace->report->arena,
                                      ruby_string(ruby, ruby_array_item(ruby, path, 0) ?: path));
    return entry->pointer;
}

/*
 * How many line entries begin at or before a position, by Ruby's succinct bit vector: the first
 * ranks stand as they are, and the rest follow from blocks that have a bit for each position.
 */
static uint64_t rank_of(struct ruby *ruby, uint64_t index, uint64_t position)
{
    enum { DIRECT = 54, DIRECT_PER_WORD = 9, DIRECT_BITS = 7, WORD_RANK_BITS = 9 };
    struct block {
        uint32_t rank;
        uint64_t word_ranks; /* of each word of bits but the first */
        uint64_t bits[8];
    } block;
    enum { PER_BLOCK = sizeof block.bits * 8, BLOCKS = DIRECT / DIRECT_PER_WORD * RUBY_WORD };

    if (position < DIRECT)
        return ruby_word(ruby, index + position / DIRECT_PER_WORD * RUBY_WORD) >>
                   (position % DIRECT_PER_WORD * DIRECT_BITS) &
               ((1 << DIRECT_BITS) - 1);
    position -= DIRECT;
    if (!target_read(ruby->target, index + BLOCKS + position / PER_BLOCK * sizeof block, &block,
                     sizeof block))
        return 0;
    uint64_t word = position % PER_BLOCK / 64;
    uint64_t before = word ? block.word_ranks >> ((word - 1) * WORD_RANK_BITS) : 0;
    return block.rank + (before & ((1 << WORD_RANK_BITS) - 1)) +
           (uint64_t)__builtin_popcountll(block.bits[word] << (63 - position % 64));
}

int64_t ruby_iseq_line(struct ruby *ruby, uint64_t iseq, uint64_t pc)
{
    const struct ruby_offsets *at = &ruby->at;
    uint64_t position = (pc - body_word(ruby, iseq, at->body_code)) / RUBY_WORD;
    if (position > body_number(ruby, iseq, at->body_code_words))
        return 0;
    uint64_t count = body_number(ruby, iseq, at->body_line_count);
    uint64_t rank = count == 1 ? 1
                               : rank_of(ruby, body_word(ruby, iseq, at->body_line_index),
                                         position ? position - 1 : 0);
    if (rank == 0 || rank > count)
        return 0;
    uint64_t entry = body_word(ruby, iseq, at->body_lines) + (rank - 1) * at->line_entry_size;
    int32_t line = (int32_t)target_u32(ruby->target, entry);
    return MAX(line, 0);
}
