#include "runtimes/ruby/object.h"

enum { LONGEST_STRING = 4096, LONGEST_TYPE_NAME = 32 };

/* RBasic.flags. */
enum {
    TYPE_MASK = 0x1f,
    MEMO_SHIFT = 12,
    MEMO_MASK = 0xf,
    STRING_ON_HEAP = 1 << 13,
    ARRAY_EMBEDDED = 1 << 13,
    ARRAY_LENGTH_SHIFT = 15,
};

/* RString and RArray, which extensions' inline functions read. */
enum { OBJECT_CLASS = 8, OBJECT_BODY = 16, STRING_POINTER = 24, ARRAY_POINTER = 32 };

/* Names are in chunks of 512 pairs of a string and a symbol, by the serial number of their ID. */
enum { CHUNK_SIZE = 512, ID_SCOPE_BITS = 4, OPERATOR_ID_LIMIT = 1024 };

static uint64_t flags_of(struct ruby *ruby, uint64_t value)
{
    return value && value % RUBY_WORD == 0 ? ruby_word(ruby, value) : 0;
}

bool ruby_has_type(struct ruby *ruby, uint64_t value, enum ruby_type type)
{
    return (flags_of(ruby, value) & TYPE_MASK) == type;
}

bool ruby_is_memo(struct ruby *ruby, uint64_t value, enum ruby_memo kind)
{
    uint64_t flags = flags_of(ruby, value);
    return (flags & TYPE_MASK) == RUBY_MEMO && (flags >> MEMO_SHIFT & MEMO_MASK) == kind;
}

/* A page begins with a pointer to its description, which has the address of its first slot. */
bool ruby_is_collected(struct ruby *ruby, uint64_t value)
{
    enum {
        SMALL_PAGE = 16 * KIB,
        LARGE_PAGE = 64 * KIB,
        DESCRIPTION_WORDS = 8,
        LARGEST_SLOT = 640
    };
    uint64_t flags;
    if (value % RUBY_WORD || !target_read(ruby->target, value, &flags, sizeof flags) || flags)
        return false;
    uint64_t page =
        value & -(uint64_t)(ruby->version < RUBY_VERSION(3, 2) ? SMALL_PAGE : LARGE_PAGE);
    uint64_t description = ruby_word(ruby, page);
    for (uint64_t i = 0; i < DESCRIPTION_WORDS; i++)
        if (ruby_word(ruby, description + i * RUBY_WORD) - (page + 1) < LARGEST_SLOT)
            return true;
    return false;
}

bool ruby_is_module(struct ruby *ruby, uint64_t value)
{
    return ruby_has_type(ruby, value, RUBY_CLASS) || ruby_has_type(ruby, value, RUBY_MODULE);
}

uint64_t ruby_class_of(struct ruby *ruby, uint64_t value)
{
    return flags_of(ruby, value) ? ruby_word(ruby, value + OBJECT_CLASS) : 0;
}

const char *ruby_string(struct ruby *ruby, uint64_t value)
{
    if (!ruby_has_type(ruby, value, RUBY_STRING))
        return NULL;
    if (!(flags_of(ruby, value) & STRING_ON_HEAP))
        return target_string(ruby->target, value + ruby->at.string_embedded, LONGEST_STRING,
                             &ruby->scratch);
    uint64_t length = ruby_word(ruby, value + OBJECT_BODY);
    return length > LONGEST_STRING
               ? NULL
               : target_text(ruby->target, ruby_word(ruby, value + STRING_POINTER), length,
                             &ruby->scratch);
}

uint64_t ruby_array_item(struct ruby *ruby, uint64_t array, uint64_t index)
{
    if (!ruby_has_type(ruby, array, RUBY_ARRAY))
        return 0;
    uint64_t flags = flags_of(ruby, array), items = array + OBJECT_BODY;
    uint64_t count = flags >> ARRAY_LENGTH_SHIFT & (ruby->version >= RUBY_VERSION(3, 2) ? 0x7f : 3);
    if (!(flags & ARRAY_EMBEDDED)) {
        count = ruby_word(ruby, array + OBJECT_BODY);
        items = ruby_word(ruby, array + ARRAY_POINTER);
    }
    return index < count ? ruby_word(ruby, items + index * RUBY_WORD) : 0;
}

uint64_t ruby_typed_data(struct ruby *ruby, uint64_t value, const char *type_name)
{
    if (!ruby_has_type(ruby, value, RUBY_DATA))
        return 0;
    /* The structure may lie in the object itself: 4.0 flags that in the type, 3.3 after it. */
    uint64_t type = ruby_word(ruby, value + ruby->at.data_type);
    bool embedded = ruby->version >= RUBY_VERSION(4, 0)
                        ? type & 1
                        : ruby_word(ruby, value + ruby->at.data_type + RUBY_WORD) == 3;
    const char *name = target_string(ruby->target, ruby_word(ruby, type & ~UINT64_C(1)),
                                     LONGEST_TYPE_NAME, &ruby->scratch);
    if (!string_equals(name, type_name))
        return 0;
    uint64_t data = value + ruby->at.data_pointer;
    return embedded ? data : ruby_word(ruby, data);
}

const char *ruby_symbol_in(struct ruby *ruby, uint64_t chunks, uint64_t id)
{
    uint64_t serial = id < OPERATOR_ID_LIMIT ? id : id >> ID_SCOPE_BITS;
    uint64_t chunk = ruby_array_item(ruby, chunks, serial / CHUNK_SIZE);
    return ruby_string(ruby, ruby_array_item(ruby, chunk, serial % CHUNK_SIZE * 2));
}

const char *ruby_symbol(struct ruby *ruby, uint64_t id)
{
    return ruby_symbol_in(ruby, ruby_word(ruby, ruby->symbol_chunks), id);
}
