#include "output/events/json_values.h"

#include "base/text.h"

#include <inttypes.h>

json_t *json_text(const char *text)
{
    json_t *string = json_string(text);
    if (string || !text)
        return string;
    AUTO_BUFFER struct buffer repaired = {0};
    utf8_add_repaired(&repaired, slice_of(text));
    return json_string(buffer_string(&repaired));
}

json_t *json_address(uint64_t address)
{
    char text[sizeof "0xffffffffffffffff"];
    snprintf(text, sizeof text, "0x%" PRIx64, address);
    return json_string_nocheck(text);
}

static int add_piece(const char *piece, size_t size, void *out)
{
    buffer_add_bytes(out, piece, size);
    return 0;
}

void json_write_line(struct buffer *out, const json_t *json)
{
    json_dump_callback(json, add_piece, out, JSON_COMPACT);
    buffer_add_char(out, '\n');
}
