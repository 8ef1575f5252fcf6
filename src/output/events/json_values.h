/* Jansson values from a report's, for the JSON that other systems define. */
#pragma once

#include "report/json.h"

/* A string from any bytes, with those that are not UTF-8 spelled out. NULL gives NULL. */
json_t *json_text(const char *text);
json_t *json_address(uint64_t address);
/* Adds the value, compactly, and a newline. */
void json_write_line(struct buffer *out, const json_t *json);
