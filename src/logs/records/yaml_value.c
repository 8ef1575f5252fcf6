#include "logs/records/yaml_value.h"

#include "base/library.h"

#include <yaml.h>

/* clang-format off */
#define YAML_FUNCTIONS(X) \
    X(yaml_parser_initialize) X(yaml_parser_set_input_string) X(yaml_parser_parse) \
    X(yaml_parser_delete) X(yaml_event_delete)
/* clang-format on */
DEFINE_BUNDLED_LIBRARY(libyaml, "libyaml-0.so.2", YAML_FUNCTIONS)

enum { DEPTH_LIMIT = 16 };

struct loader {
    yaml_parser_t parser;
    bool failed;
};

bool yaml_value_prepare(struct error *error)
{
    return libyaml_load(error);
}

static json_t *load_value(struct loader *loader, unsigned depth);

static json_t *load_sequence(struct loader *loader, unsigned depth)
{
    json_t *array = json_array();
    for (json_t *item; (item = load_value(loader, depth + 1));)
        json_array_append_new(array, item);
    return array;
}

static json_t *load_mapping(struct loader *loader, unsigned depth)
{
    json_t *object = json_object();
    for (json_t *key; (key = load_value(loader, depth + 1)); json_decref(key))
        json_object_set_new(object, json_string_value(key), load_value(loader, depth + 1));
    return object;
}

/* NULL at the end of a sequence or a mapping, and after a failure. */
static json_t *load_value(struct loader *loader, unsigned depth)
{
    yaml_event_t event;
    loader->failed = loader->failed || depth > DEPTH_LIMIT ||
                     !libyaml.yaml_parser_parse(&loader->parser, &event);
    if (loader->failed)
        return NULL;
    yaml_event_type_t type = event.type;
    json_t *scalar =
        type == YAML_SCALAR_EVENT
            ? json_stringn_nocheck((const char *)event.data.scalar.value, event.data.scalar.length)
            : NULL;
    libyaml.yaml_event_delete(&event);

    switch (type) {
    case YAML_STREAM_START_EVENT:
    case YAML_DOCUMENT_START_EVENT:
        return load_value(loader, depth);
    case YAML_SEQUENCE_START_EVENT:
        return load_sequence(loader, depth);
    case YAML_MAPPING_START_EVENT:
        return load_mapping(loader, depth);
    default:
        loader->failed = type == YAML_ALIAS_EVENT;
        return scalar;
    }
}

json_t *yaml_value_load(struct slice text)
{
    struct loader loader = {0};
    if (!libyaml.yaml_parser_initialize(&loader.parser))
        return NULL;
    libyaml.yaml_parser_set_input_string(&loader.parser, (const uint8_t *)text.data, text.size);
    AUTO_JSON json_t *value = load_value(&loader, 0);
    libyaml.yaml_parser_delete(&loader.parser);
    return loader.failed ? NULL : TAKE(value);
}
