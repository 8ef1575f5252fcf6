/*
 * What `aws logs --output text` prints. A row is a list's name in capitals, and then an item's
 * values in the order of their names, between tabs. A message keeps its own tabs and newlines.
 *
 *     EVENTS   ingestionTime  message  timestamp                            get-log-events
 *     EVENTS   eventId  ingestionTime  logStreamName  message  timestamp    filter-log-events
 *     RESULTS  field  value                                                 get-query-results
 */
#include "base/memory.h"
#include "logs/exports/fields.h"
#include "logs/exports/layout.h"
#include "logs/window.h"

enum { TITLE_LINES = 8, MILLISECOND_DIGITS = 13 };

static bool begins_row(struct slice text)
{
    return slice_starts_with_any(text, WORDS("EVENTS\t", "RESULTS\t", "SEARCHEDLOGSTREAMS\t",
                                             "STATISTICS\t", "NEXTTOKEN\t"));
}

static void *rows_open(struct slice sample)
{
    slice_skip(&sample, "\ufeff");
    for (size_t line = 0; line < TITLE_LINES; line++, sample = slice_after(sample, "\n"))
        if (slice_starts_with(sample, "RESULTS\t@") ||
            (slice_skip(&sample, "EVENTS\t") &&
             slice_take_while(&sample, char_is_digit).size >= MILLISECOND_DIGITS))
            return heap_new(struct fields);
    return NULL;
}

static void rows_finish(void *fields, struct batch *batch)
{
    fields_finish(fields, batch);
}

static void rows_close(void *fields)
{
    fields_free(fields);
    free(fields);
}

/* Takes an event's last value off its end, if that is a time. */
static struct slice drop_time(struct slice *row)
{
    slice_drop_suffix(row, "\r");
    struct slice end = slice_from(*row, row->size - MILLISECOND_DIGITS - strlen("\t"));
    if (!slice_skip(&end, "\t") || moment_parse(end).kind == MOMENT_UNKNOWN)
        return SLICE("");
    *row = slice_between(row->data, end.data - strlen("\t"));
    return end;
}

static void read_event(struct fields *fields, struct slice row, struct batch *batch)
{
    fields_finish(fields, batch);
    struct slice first = {0}, stream = SLICE("");
    slice_take_field(&row, '\t', &first);
    if (first.size > MILLISECOND_DIGITS) {
        row = slice_after(row, "\t");
        slice_take_field(&row, '\t', &stream);
    }
    fields_add(fields, SLICE("logStreamName"), stream, batch);
    fields_add(fields, SLICE("timestamp"), drop_time(&row), batch);
    fields_add(fields, SLICE("message"), row, batch);
    fields_finish(fields, batch);
}

/* Each result ends with a pointer to its event. */
static void read_result(struct fields *fields, struct slice row, struct batch *batch)
{
    struct slice name = slice_before(row, "\t");
    fields_add(fields, name, slice_after(row, "\t"), batch);
    if (slice_is(name, "@ptr"))
        fields_finish(fields, batch);
}

/* A row runs on until the next begins, or an event until its time. False if that is yet to come. */
static bool take_row(struct slice *text, bool last, struct slice *row)
{
    struct slice rest = *text, line;
    do {
        if (!layout_take_line(&rest, last, &line))
            return false;
        *row = slice_between(text->data, line.data + line.size);
        if (slice_starts_with(*row, "EVENTS") && drop_time(&line).size > 0)
            break;
        if (!last && !memchr(rest.data, '\n', rest.size) && rest.size < LOG_LINE_LIMIT)
            return false;
    } while (rest.size > 0 && !begins_row(rest) && row->size < LOG_LINE_LIMIT);
    *text = rest;
    return true;
}

static bool rows_take(void *fields, struct slice *text, bool last, struct batch *batch)
{
    struct slice row;
    if (!slice_starts_with_any(*text, WORDS("EVENTS\t", "RESULTS\t"))) {
        if (!layout_take_line(text, last, &row))
            return false;
        if (!begins_row(row))
            batch_add_line(batch, row);
        return true;
    }
    if (!take_row(text, last, &row))
        return false;
    slice_drop_suffix(&row, "\r");
    if (slice_skip(&row, "EVENTS\t"))
        read_event(fields, row, batch);
    else
        read_result(fields, slice_after(row, "\t"), batch);
    return true;
}

const struct layout aws_text_layout = {
    .name = "the AWS command's text",
    .open = rows_open,
    .take = rows_take,
    .finish = rows_finish,
    .close = rows_close,
    .sorted = true,
};
