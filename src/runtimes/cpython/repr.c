#include "runtimes/cpython/repr.h"

#include "base/text.h"
#include "runtimes/cpython/namespace.h"
#include "runtimes/cpython/object.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>

enum { LONGEST_VALUE = 200, MOST_PATH_PARTS = 64, NO_BREAK_SPACE = 0xa0 };

static void add_character(struct buffer *out, uint32_t character, char quote, bool is_bytes)
{
    static const char letters[] = {['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};
    if (character == (uint32_t)quote || character == '\\')
        buffer_format(out, "\\%c", (char)character);
    else if (character < sizeof letters && letters[character])
        buffer_format(out, "\\%c", letters[character]);
    else if (character < ' ' || (character > '~' && (is_bytes || character <= NO_BREAK_SPACE)))
        buffer_format(out, "\\x%02x", character);
    else
        utf8_add(out, character);
}

static void add_quoted(struct buffer *out, struct slice text, bool is_bytes)
{
    char quote = slice_contains(text, "'") && !slice_contains(text, "\"") ? '"' : '\'';
    buffer_add_char(out, quote);
    while (text.size > 0) {
        uint32_t byte = (uint8_t)text.data[0];
        uint32_t character = is_bytes ? byte : utf8_take(&text);
        if (is_bytes)
            text = slice_from(text, 1);
        if (character == UTF8_INVALID)
            buffer_format(out, "\\udc%02x", byte);
        else
            add_character(out, character, quote, is_bytes);
    }
    buffer_add_char(out, quote);
}

static bool add_string(struct cpython *python, uint64_t object, struct buffer *out)
{
    struct slice text = cpython_string(python, object);
    if (!text.data || text.size > LONGEST_VALUE)
        return false;
    add_quoted(out, text, false);
    return true;
}

static bool add_bytes(struct cpython *python, uint64_t object, struct buffer *out)
{
    struct cpython_array bytes = cpython_bytes(python, object);
    char data[LONGEST_VALUE];
    if (bytes.count > sizeof data || !target_read(python->target, bytes.address, data, bytes.count))
        return false;
    buffer_add_char(out, 'b');
    add_quoted(out, (struct slice){data, bytes.count}, true);
    return true;
}

static bool add_integer(struct cpython *python, uint64_t object, struct buffer *out)
{
    uint64_t magnitude;
    bool negative;
    if (!cpython_integer(python, object, &magnitude, &negative))
        return false;
    if (cpython_is(python, object, "bool"))
        buffer_add(out, magnitude ? "True" : "False");
    else
        buffer_format(out, "%s%" PRIu64, negative ? "-" : "", magnitude);
    return true;
}

static bool add_float(struct cpython *python, uint64_t object, struct buffer *out)
{
    double value;
    if (!target_read(python->target, object + python->at.object_body, &value, sizeof value))
        return false;
    char text[32];
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    buffer_format(out, "%s%s", text, strpbrk(text, ".en") ? "" : ".0");
    return true;
}

static bool join_path(struct cpython *python, struct cpython_array parts, struct buffer *path)
{
    if (!parts.address || parts.count > MOST_PATH_PARTS)
        return false;
    for (uint64_t i = 0; i < parts.count; i++) {
        struct slice part = cpython_string(python, cpython_item(python, parts, i));
        if (!part.data)
            return false;
        if (slice_starts_with(part, "/"))
            buffer_truncate(path, 0);
        else if (path->size > 0 && !slice_ends_with(buffer_slice(path), "/"))
            buffer_add_char(path, '/');
        buffer_add_slice(path, part);
    }
    return true;
}

/* pathlib makes a path's text on demand, from parts that 3.12 renamed. */
static bool add_path(struct cpython *python, uint64_t object, struct buffer *out)
{
    AUTO_BUFFER struct buffer path = {0};
    struct slice text = cpython_string(python, cpython_attribute(python, object, "_str"));
    if (!text.data) {
        uint64_t parts =
            cpython_attribute(python, object, python->minor >= 12 ? "_raw_paths" : "_parts");
        if (!join_path(python, cpython_items(python, parts), &path))
            return false;
        text = buffer_slice(&path);
    }
    if (text.size > LONGEST_VALUE)
        return false;
    buffer_format(out, "%s(", cpython_type_of(python, object)->name);
    add_quoted(out, text, false);
    buffer_add_char(out, ')');
    return true;
}

bool cpython_repr(struct cpython *python, uint64_t object, struct buffer *out)
{
    const struct cpython_type *type = cpython_type_of(python, object);
    if (type->flags & CPYTHON_STR)
        return add_string(python, object, out);
    if (type->flags & CPYTHON_BYTES)
        return add_bytes(python, object, out);
    if (type->flags & CPYTHON_INT)
        return add_integer(python, object, out);
    if (string_equals(type->name, "float"))
        return add_float(python, object, out);
    return string_ends_with(type->name, "Path") && add_path(python, object, out);
}
