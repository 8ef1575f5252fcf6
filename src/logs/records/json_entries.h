/*
 * Finds the log entries in a JSON value by its structure, so that no service's layout has to be
 * known. An entry is one of these, at any depth:
 *
 *     {"timestamp": …, "jsonPayload": {"message": …}}    an object with a message and a time
 *     [{"field": "@message", "value": …}, …]             the same as a list
 *     ["1714564800000000000", "text"]                    a time and a line
 *     "columns": […], "rows": [[…]]                      a row of a table
 *     {"output_type": "stream", "text": […]}             what a notebook's cell printed
 *
 * An object at the top, or in a list there, needs no time.
 */
#pragma once

#include "base/buffer.h"
#include "logs/records/entry.h"
#include "report/json.h"

/* What a value inherits from those around it. Zeroed for one at the top. */
struct json_scope {
    uint64_t writer;
    const json_t *columns;
    bool nested; /* it is a member of an object */
};

struct entry_sink {
    void (*add)(void *context, const struct log_entry *entry); /* optional */
    void *context;
};

/* Hands over each entry, and returns how many there were. */
size_t json_find_entries(const json_t *value, struct json_scope scope, struct entry_sink sink);

/* The scope of the members of an object. */
struct json_scope json_scope_within(const json_t *object, struct json_scope outer);

/* Any JSON value, or NULL. Bytes that are not UTF-8, which JSON forbids, come out spelled. */
json_t *json_load_logged(struct slice text);
