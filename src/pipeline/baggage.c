#include "pipeline/baggage.h"

#include "base/buffer.h"

static bool is_in_token(char c)
{
    return char_is_alphanumeric(c) || (c && strchr("!#$%&'*+-./^_`|~", c));
}

static bool is_name(struct slice name)
{
    return slice_take_while(&name, is_in_token).size > 0 && name.size == 0;
}

/* A control character could end a header and start another. */
static bool add_decoded(struct buffer *out, struct slice text)
{
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (c == '%' && char_is_hex(slice_at(text, i + 1)) && char_is_hex(slice_at(text, i + 2))) {
            c = (char)(char_hex_value(text.data[i + 1]) << 4 | char_hex_value(text.data[i + 2]));
            i += 2;
        }
        if ((unsigned char)c < ' ' || c == '\x7f')
            return false;
        buffer_add_char(out, c);
    }
    return true;
}

bool baggage_parse(struct arena *arena, const char *list, pair_list *pairs)
{
    for (struct slice rest = slice_of(list), member, name; slice_take_field(&rest, ',', &member);) {
        if (slice_trim(member).size == 0)
            continue;
        AUTO_BUFFER struct buffer value = {0};
        if (!slice_take_until(&member, "=", &name) || !is_name(slice_trim(name)) ||
            !add_decoded(&value, slice_trim(member)))
            return false;
        struct pair pair = {arena_slice(arena, slice_trim(name)),
                            arena_slice(arena, buffer_slice(&value))};
        vector_append(arena, pairs, pair);
    }
    return true;
}
