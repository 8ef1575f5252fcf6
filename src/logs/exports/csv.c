/* A table with a header, whose columns may come in any order. */
#include "base/memory.h"
#include "logs/exports/layout.h"
#include "logs/records/csv_row.h"
#include "logs/window.h"

enum { TITLE_LINES = 8, ROWS_TRIED = 32, LONGEST_HEADING = 128, SHORTEST_UNNAMED_MESSAGE = 16 };

struct table {
    char delimiter;
    uint64_t header_line;
    VECTOR(struct entry_field) columns;
    size_t message_column;
    csv_row row;
    struct buffer room;
};

static void table_close(void *reader)
{
    struct table *table = reader;
    vector_free(&table->columns);
    vector_free(&table->row);
    buffer_free(&table->room);
    free(table);
}

/* The column with that role and the highest rank, or SIZE_MAX. */
static size_t best_column(const struct table *table, enum entry_role role)
{
    const struct entry_field *best = NULL;
    vector_for_each (column, &table->columns)
        if (column->role == role && (!best || column->rank > best->rank))
            best = column;
    return best ? (size_t)(best - table->columns.items) : SIZE_MAX;
}

static bool take_header(struct table *table, struct slice *text)
{
    table->columns.count = 0;
    if (csv_take_row(text, table->delimiter, &table->row) != CSV_ROW)
        return false;
    vector_for_each (cell, &table->row) {
        struct slice name = csv_value(*cell, &table->room);
        /* Google Cloud has headings such as labels."k8s-pod/app", with their quotes doubled. */
        bool has_stray_quote = slice_contains(name, "\"") && !slice_starts_with(*cell, "\"");
        if (name.size > LONGEST_HEADING || has_stray_quote || slice_contains(name, ":"))
            return false;
        vector_append(NULL, &table->columns, entry_field_named(name));
    }
    table->message_column = best_column(table, ENTRY_MESSAGE);
    if (table->columns.count == 1)
        return table->message_column == 0 && table->header_line == 1 && table->delimiter == ',';
    return table->message_column != SIZE_MAX || best_column(table, ENTRY_TIME) != SIZE_MAX;
}

/* A query may give the message any name. Then it is the column of the longest texts with spaces. */
static bool find_unnamed_message(struct table *table, struct slice rows)
{
    AUTO_FREE size_t *sizes = xcalloc(table->columns.count, sizeof *sizes);
    size_t count = 0, best = 0;
    for (; count < ROWS_TRIED && csv_take_row(&rows, table->delimiter, &table->row) == CSV_ROW;
         count++)
        for (size_t i = 0; i < MIN(table->row.count, table->columns.count); i++)
            if (table->columns.items[i].role == ENTRY_OTHER &&
                slice_contains(table->row.items[i], " "))
                sizes[i] += table->row.items[i].size;
    for (size_t i = 0; i < table->columns.count; i++)
        best = sizes[i] > sizes[best] ? i : best;
    table->columns.items[best] = entry_field_named(SLICE("message"));
    table->message_column = best;
    return sizes[best] > count * SHORTEST_UNNAMED_MESSAGE;
}

static bool rows_fit_header(struct table *table, struct slice rows)
{
    size_t tried = 0, fitting = 0;
    for (bool more = true; more && tried < ROWS_TRIED && rows.size > 0;) {
        more = csv_take_row(&rows, table->delimiter, &table->row) == CSV_ROW;
        bool fits = table->row.count >= table->columns.count;
        fitting += fits;
        tried += fits || (more && table->row.items[0].size > 0);
    }
    return fitting > 0 && 4 * fitting >= 3 * tried;
}

static bool table_starts(struct table *table, struct slice text)
{
    for (const char *delimiter = ",;\t"; *delimiter; delimiter++) {
        struct slice rows = text;
        table->delimiter = *delimiter;
        if (take_header(table, &rows) && rows_fit_header(table, rows) &&
            (table->message_column != SIZE_MAX || find_unnamed_message(table, rows)))
            return true;
    }
    return false;
}

static void *table_open(struct slice sample)
{
    struct table *table = heap_new(struct table);
    slice_skip(&sample, "\ufeff");
    for (table->header_line = 1; table->header_line <= TITLE_LINES; table->header_line++) {
        if (table_starts(table, sample))
            return table;
        sample = slice_after(sample, "\n");
    }
    table_close(table);
    return NULL;
}

/* Cells beyond the header's are the message's own delimiters, where nothing quoted them. */
static bool add_row(struct table *table, struct batch *batch)
{
    const csv_row *row = &table->row;
    if (row->count < table->columns.count)
        return false;
    size_t surplus = row->count - table->columns.count;
    struct log_entry entry = {0};
    for (size_t i = 0; i < table->columns.count; i++) {
        struct slice cell = row->items[i > table->message_column ? i + surplus : i];
        if (i == table->message_column)
            cell = slice_between(cell.data,
                                 row->items[i + surplus].data + row->items[i + surplus].size);
        /* Quotes matter only in the message, and are undone once it is known which that is. */
        if (table->columns.items[i].role != ENTRY_MESSAGE)
            cell = slice_trim(csv_value(cell, &table->room));
        else if (slice_is_any(cell, WORDS("\"\"", "\"-\"")))
            cell = csv_value(cell, &table->room);
        entry_add_field(&entry, table->columns.items[i], cell);
    }
    if (surplus > 0 && !entry.time_rank)
        return false;
    entry.message = csv_value(entry.message, &table->room);
    entry_finish(&entry);
    batch_add(batch, &entry);
    return true;
}

static bool table_take(void *reader, struct slice *text, bool last, struct batch *batch)
{
    struct table *table = reader;
    struct slice rest = *text, line;
    enum csv_result result = batch->line < table->header_line
                                 ? CSV_MALFORMED
                                 : csv_take_row(&rest, table->delimiter, &table->row);
    if (result == CSV_UNFINISHED && !last && text->size < LOG_LINE_LIMIT)
        return false;
    if (result == CSV_UNFINISHED && last)
        rest = slice_from(rest, rest.size);
    if (rest.size < text->size && add_row(table, batch)) {
        *text = rest;
        return true;
    }
    if (!layout_take_line(text, last, &line))
        return false;
    if (slice_trim(line).size > 0)
        batch_add_line(batch, line);
    return true;
}

const struct layout csv_layout = {
    .name = "CSV",
    .open = table_open,
    .take = table_take,
    .close = table_close,
    .sorted = true,
};
