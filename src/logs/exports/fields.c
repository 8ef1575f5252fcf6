#include "logs/exports/fields.h"

void fields_add(struct fields *fields, struct slice name, struct slice value,
                const struct batch *batch)
{
    unsigned rank = fields->entry.message_rank;
    entry_add_field(&fields->entry, entry_field_named(name), value);
    if (fields->entry.message_rank == rank)
        return;
    buffer_truncate(&fields->message, 0);
    buffer_add_slice(&fields->message, value);
    fields->line = batch->line;
}

void fields_finish(struct fields *fields, struct batch *batch)
{
    struct log_entry entry = EXCHANGE(fields->entry, (struct log_entry){0});
    if (!entry.message_rank)
        return;
    entry.message = buffer_slice(&fields->message);
    entry_finish(&entry);
    uint64_t line = EXCHANGE(batch->line, fields->line);
    batch_add(batch, &entry);
    batch->line = line;
}

void fields_free(struct fields *fields)
{
    buffer_free(&fields->message);
}
