#include "symbols/dwarf/table.h"

#include "base/cursor.h"

/* The arrays follow in this order. The text is padded with NULs to a whole number of words. */
struct table_header {
    uint32_t row_count, boundary_count, scope_count, text_size;
    uint32_t language;
};

static char *put(char *out, const void *bytes, size_t size)
{
    return size ? mempcpy(out, bytes, size) : out;
}

struct slice table_finish(struct table_draft *draft, struct arena *arena)
{
    size_t rows = draft->rows.count * sizeof(struct row);
    size_t boundaries = draft->boundaries.count * sizeof(struct boundary);
    size_t scopes = draft->scopes.count * sizeof(struct scope);
    size_t text = roundup(draft->text.size + 1, sizeof(uint32_t));
    struct table_header header = {
        .row_count = (uint32_t)EXCHANGE(draft->rows.count, 0),
        .boundary_count = (uint32_t)EXCHANGE(draft->boundaries.count, 0),
        .scope_count = (uint32_t)EXCHANGE(draft->scopes.count, 0),
        .text_size = (uint32_t)text,
        .language = draft->language,
    };
    size_t size = sizeof header + rows + boundaries + scopes + text;
    char *table = arena_array(arena, size / sizeof(uint32_t), sizeof(uint32_t));

    char *out = put(table, &header, sizeof header);
    out = put(out, draft->rows.items, rows);
    out = put(out, draft->boundaries.items, boundaries);
    out = put(out, draft->scopes.items, scopes);
    put(out, draft->text.data, draft->text.size);
    buffer_truncate(&draft->text, 0);
    return (struct slice){table, size};
}

void table_draft_free(struct table_draft *draft)
{
    vector_free(&draft->rows);
    vector_free(&draft->boundaries);
    vector_free(&draft->scopes);
    buffer_free(&draft->text);
}

struct table {
    struct table_header header;
    const struct row *rows;
    const struct boundary *boundaries;
    const struct scope *scopes;
    const char *text;
};

static bool table_open(struct slice bytes, struct table *table)
{
    struct cursor cursor = cursor_over(bytes.data, bytes.size);
    const struct table_header *header = &table->header;
    cursor_read(&cursor, &table->header, sizeof table->header);
    table->rows = cursor_take(&cursor, (uint64_t)header->row_count * sizeof *table->rows);
    table->boundaries =
        cursor_take(&cursor, (uint64_t)header->boundary_count * sizeof *table->boundaries);
    table->scopes = cursor_take(&cursor, (uint64_t)header->scope_count * sizeof *table->scopes);
    table->text = cursor_take(&cursor, header->text_size);
    return table->text && header->text_size > 0 && table->text[header->text_size - 1] == '\0';
}

static const char *text_at(const struct table *table, uint64_t offset)
{
    return offset < table->header.text_size && table->text[offset] ? table->text + offset : NULL;
}

static void name_frame(const struct table *table, uint32_t names, struct source_frame *frame)
{
    frame->language = (uint16_t)table->header.language;
    frame->function = text_at(table, names);
    if (frame->function)
        frame->full_name = text_at(table, names + strlen(frame->function) + 1);
}

size_t table_look_up(struct slice table, uint32_t offset,
                     struct source_frame frames[static SOURCE_FRAMES_MAX])
{
    struct table view;
    if (!table_open(table, &view))
        return 0;
    const struct row *row = interval_at(view.rows, view.header.row_count, sizeof *row, offset);
    uint32_t index = owner_at(view.boundaries, view.header.boundary_count, offset);

    struct source_frame frame = {.language = (uint16_t)view.header.language};
    if (row && row->file != NOTHING) {
        frame.file = text_at(&view, row->file);
        frame.line = row->line;
        frame.discriminator = row->discriminator;
    }
    if (index >= view.header.scope_count) {
        frames[0] = frame;
        return frame.file != NULL;
    }

    for (size_t count = 0;;) {
        const struct scope *scope = &view.scopes[index];
        name_frame(&view, scope->names, &frame);
        /* Where there are too many, the last place goes to the outermost. */
        count = MIN(count, SOURCE_FRAMES_MAX - 1);
        frames[count++] = frame;
        if (scope->caller >= index)
            return count;
        index = scope->caller;
        frame = (struct source_frame){.file = text_at(&view, scope->call_file),
                                      .line = scope->call_line,
                                      .discriminator = scope->call_discriminator};
    }
}
