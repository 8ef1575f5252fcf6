/* YAML as the JSON value that says the same, so that entries are found in both in one way. */
#pragma once

#include "report/json.h"

/* Must have succeeded before yaml_value_load() is called. */
bool yaml_value_prepare(struct error *error);

/* The first document, with every scalar as a string. NULL if it is unsound or has an alias. */
json_t *yaml_value_load(struct slice text);
