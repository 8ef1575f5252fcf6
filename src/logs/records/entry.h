/*
 * A message as a logging system keeps it: in a record, beside fields that say when it was written
 * and by whom. The fields' names mean the same in JSON and in CSV, so they are known here alone.
 */
#pragma once

#include "logs/parse/timestamp.h"

enum standard_stream { STANDARD_UNKNOWN, STANDARD_OUTPUT, STANDARD_ERROR };

/* What a record says about its message. Zero is unknown. */
struct envelope {
    uint64_t writer; /* a hash of the host, container and process */
    int64_t pid;
    struct moment time;
    bool partial; /* the line goes on in this writer's next record */
    enum standard_stream stream;
};

static inline bool envelopes_share_stream(const struct envelope *a, const struct envelope *b)
{
    return a->writer == b->writer && a->stream == b->stream;
}

/* Start with a zeroed one. The message is borrowed from its field. */
struct log_entry {
    struct slice message;
    struct envelope envelope;
    unsigned message_rank, time_rank; /* of the fields that gave them; 0 if none has */
    bool relayed;                     /* by a container's engine, whose pid the record has */
};

enum entry_role { ENTRY_OTHER, ENTRY_MESSAGE, ENTRY_TIME, ENTRY_WRITER, ENTRY_PARTIAL };

struct entry_field {
    enum entry_role role;
    unsigned rank; /* of two fields with one role, the higher counts */
    uint64_t name; /* a hash */
};

/* What a field's name means, however it is spelled: pod_name, PodName, kubernetes.pod_name. */
struct entry_field entry_field_named(struct slice name);

void entry_add_field(struct log_entry *entry, struct entry_field field, struct slice value);

/* Once all its fields are in. */
void entry_finish(struct log_entry *entry);

/* What an inner record adds to that of the record which held it as its message. */
void envelope_nest(struct envelope *outer, const struct envelope *inner);
