#include "logs/unwrap/html.h"

#include "base/text.h"

enum { LONGEST_TAG = 1024 };

struct tag {
    struct slice name;
    bool closes, has_attributes;
};

static bool is_block(struct slice name)
{
    return slice_is_any(name, WORDS("pre", "p", "div", "li", "tr", "blockquote", "summary"));
}

static bool is_element(struct slice name)
{
    return is_block(name) || slice_is_any(name, WORDS("br", "span", "code", "a", "b", "i", "em",
                                                      "strong", "font", "tt", "td", "details"));
}

static bool take_tag(struct slice *text, struct tag *tag)
{
    struct slice rest = slice_head(*text, LONGEST_TAG), attributes;
    if (!slice_skip(&rest, "<"))
        return false;
    tag->closes = slice_skip(&rest, "/");
    tag->name = slice_take_while(&rest, char_is_letter);
    if (!is_element(tag->name) || !slice_take_until(&rest, ">", &attributes))
        return false;
    tag->has_attributes = slice_starts_with(attributes, " ") && slice_contains(attributes, "=");
    if (!tag->has_attributes && !slice_is_any(attributes, WORDS("", "/", " /")))
        return false;
    /* A template's argument is followed by a member, or by another template's end. */
    if (!tag->closes && !tag->has_attributes && slice_starts_with_any(rest, WORDS("::", " >")))
        return false;
    *text = slice_from(*text, (size_t)(rest.data - text->data));
    return true;
}

static bool take_entity(struct slice *text, uint32_t *character)
{
    static const struct {
        const char *name;
        char meant;
    } named[] = {{"&lt;", '<'},   {"&gt;", '>'},    {"&amp;", '&'},
                 {"&quot;", '"'}, {"&apos;", '\''}, {"&nbsp;", ' '}};
    array_for_each (entity, named) {
        if (slice_skip(text, entity->name)) {
            *character = (uint32_t)entity->meant;
            return true;
        }
    }
    struct slice rest = *text;
    uint64_t number;
    bool numeric = slice_skip(&rest, "&#x")
                       ? slice_take_hex(&rest, &number)
                       : slice_skip(&rest, "&#") && slice_take_decimal(&rest, &number);
    if (!numeric || !slice_skip(&rest, ";"))
        return false;
    *character = (uint32_t)MIN(number, UINT32_MAX);
    *text = rest;
    return true;
}

static bool ends_with_address(struct slice text)
{
    while (char_is_hex(slice_at(text, text.size - 1)))
        text.size--;
    return slice_ends_with(text, "0x");
}

/* An argument as debuggers and strace print it, which may well be a piece of a web page. */
static bool skip_string_argument(struct slice line, struct slice *rest)
{
    if (!slice_starts_with(*rest, "\""))
        return false;
    struct slice before = slice_between(line.data, rest->data);
    slice_drop_suffix(&before, " ");
    char last = slice_at(before, before.size - 1);
    if (last != '=' && last != '(' && last != ',' && !ends_with_address(before))
        return false;
    size_t end = 1;
    while (end < rest->size && rest->data[end] != '"')
        end += rest->data[end] == '\\' ? 2 : 1;
    *rest = slice_from(*rest, end + 1);
    return true;
}

/*
 * A bare opening tag proves it only at the start of the line. Entities do if the line has none of
 * the characters that would then have been escaped too.
 */
static bool is_markup(struct slice line)
{
    bool has_entity = false, has_unescaped = false;
    for (struct slice rest = line; rest.size > 0;) {
        bool at_start = rest.data == line.data;
        struct tag tag;
        uint32_t character;
        if (rest.data[0] == '<' && take_tag(&rest, &tag)) {
            if (at_start || tag.closes || tag.has_attributes || slice_is(tag.name, "br"))
                return true;
            has_unescaped |= !slice_is(tag.name, "pre");
        } else if (slice_starts_with(rest, "<![CDATA[")) {
            return true;
        } else if (rest.data[0] == '&' && take_entity(&rest, &character)) {
            has_entity = true;
        } else if (!skip_string_argument(line, &rest)) {
            has_unescaped |= rest.data[0] == '<' || rest.data[0] == '&';
            rest = slice_from(rest, 1);
        }
    }
    return has_entity && !has_unescaped;
}

bool html_undo(struct slice line, struct buffer *out)
{
    if ((!memchr(line.data, '<', line.size) && !memchr(line.data, '&', line.size)) ||
        !is_markup(slice_trim(line)))
        return false;
    while (line.size > 0) {
        struct tag tag;
        uint32_t character;
        if (take_tag(&line, &tag)) {
            if (slice_is(tag.name, "br") || (tag.closes && is_block(tag.name)))
                buffer_add_char(out, '\n');
        } else if (slice_skip(&line, "<![CDATA[")) {
            buffer_add_char(out, '\n');
        } else if (line.data[0] == '&' && take_entity(&line, &character)) {
            utf8_add(out, character);
        } else {
            buffer_add_char(out, line.data[0]);
            line = slice_from(line, 1);
        }
    }
    return true;
}
