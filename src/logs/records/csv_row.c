#include "logs/records/csv_row.h"

enum { COLUMN_LIMIT = 4096 };

static size_t quoted_length(struct slice text)
{
    const char *end = text.data + text.size, *quote = text.data;
    while ((quote = memchr(quote + 1, '"', (size_t)(end - quote - 1)))) {
        if (quote + 1 == end || quote[1] != '"')
            return (size_t)(quote + 1 - text.data);
        quote++;
    }
    return text.size;
}

static size_t cell_length(struct slice text, char delimiter)
{
    if (slice_starts_with(text, "\""))
        return quoted_length(text);
    size_t length = 0;
    while (length < text.size && text.data[length] != delimiter && text.data[length] != '\n' &&
           text.data[length] != '\r')
        length++;
    return length;
}

enum csv_result csv_take_row(struct slice *text, char delimiter, csv_row *row)
{
    row->count = 0;
    for (struct slice rest = *text; row->count < COLUMN_LIMIT; rest = slice_from(rest, 1)) {
        size_t length = cell_length(rest, delimiter);
        vector_append(NULL, row, slice_head(rest, length));
        rest = slice_from(rest, length);
        if (rest.size == 0 || slice_is(rest, "\r"))
            return CSV_UNFINISHED;
        if (slice_skip(&rest, "\r\n") || slice_skip(&rest, "\n") || slice_skip(&rest, "\r")) {
            *text = rest;
            return CSV_ROW;
        }
        if (rest.data[0] != delimiter)
            break;
    }
    return CSV_MALFORMED;
}

struct slice csv_value(struct slice cell, struct buffer *room)
{
    if (!slice_skip(&cell, "\""))
        return cell;
    slice_drop_suffix(&cell, "\"");
    if (!memchr(cell.data, '"', cell.size))
        return cell;
    buffer_truncate(room, 0);
    for (struct slice before; slice_take_until(&cell, "\"\"", &before);)
        buffer_add_bytes(room, before.data, before.size + 1);
    buffer_add_slice(room, cell);
    return buffer_slice(room);
}
