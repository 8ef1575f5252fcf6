/*
 * A report's JSON form: one line, with whatever is unknown left out. Reading it back loses
 * nothing, and passes over fields that a later version has added.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "report/report.h"

#include <jansson.h>

#define AUTO_JSON AUTO(json_decrefp)

/* Adds one line, with its newline. */
void report_write_json(struct buffer *out, const struct report *report);

/* Reads one JSON document. Returns NULL if it is not a report that this version can read. */
struct report *report_read_json(struct slice text, struct error *error);
struct report *report_from_json(const json_t *json, struct error *error);

/* The JSON Schema that every report satisfies. */
json_t *report_json_schema(void);

/* For other JSON that inquest writes and reads. */

/* An object with the known fields of any struct that has a record. */
void record_write_json(struct buffer *out, const struct record *record, const void *object);
/* Only its members, each with a comma after it, for a caller that adds more. */
void record_write_members(struct buffer *out, const struct record *record, const void *object);
bool record_from_json(struct arena *arena, const struct record *record, void *object,
                      const json_t *json, struct error *error);
json_t *record_json_schema(const struct record *record, const char *title);
