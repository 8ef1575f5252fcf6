/*
 * What stands in front of each line of an incident, and sometimes behind it. It is learned from the
 * lines and not from a list of loggers: of the text before the format's own on the opening line, as
 * many fields as its neighbours share. Stacked prefixes are simply more fields. A line whose prefix
 * is built alike but names another rank, process or container is another writer's.
 */
#pragma once

#include "logs/queue.h"

enum { PREFIX_FIELD_LIMIT = 24, PREFIX_LOOKAHEAD = 256 };

struct prefix_field {
    struct slice model;
    uint64_t identity; /* of the model */
    bool any;          /* it differs on every line */
    bool glued;        /* the line's own text follows without a space */
    bool counts;       /* its numbers never come back, so they are no identity */
};

struct prefix {
    struct prefix_field fields[PREFIX_FIELD_LIMIT];
    size_t count;
    struct slice suffix;
    uint64_t writer;
    bool universal; /* nearly every line has it or one like it, so a look-alike is no accident */
};

enum prefix_fit {
    PREFIX_ABSENT,  /* perhaps its first fields are there */
    PREFIX_FOREIGN, /* another writer's */
    PREFIX_PRESENT, /* but see the identity */
};

struct prefix_match {
    enum prefix_fit fit;
    size_t length;     /* of the fields that are there */
    uint64_t identity; /* a hash of the numbers in them that may name a writer */
};

/* Learns from the line at `index`, on which an incident opens. */
void prefix_learn(struct prefix *prefix, struct arena *arena, struct queue *queue, size_t index,
                  struct opening opening, int64_t deadline);

void prefix_field_set_model(struct prefix_field *field, struct slice model);

struct prefix_match prefix_match(const struct prefix *prefix, const struct queued_line *line);

/* The identity that the opening line has in its first `count` fields. */
uint64_t prefix_identity(const struct prefix *prefix, size_t count);

/* After a delimiter, the line's own text may follow without a space. */
bool prefix_is_delimiter(char c);
/* The field's last character if it is such a one, or NUL. */
char prefix_field_closer(const struct prefix_field *field);

/* Takes off the end of a line what goes with the prefix: a table's bars, a closing quote. */
struct slice prefix_drop_suffix(const struct prefix *prefix, struct slice text);
