/*
 * Text whose long lines a terminal, a pager or a mail program has broken at a column.
 *
 * Nothing marks a break, so it is known by its traces: lines of different kinds reach one column
 * and none passes it, and the lines after them begin as no other line does.
 */
#include "base/hash.h"
#include "base/map.h"
#include "base/memory.h"
#include "logs/exports/layout.h"
#include "logs/table.h"
#include "logs/unwrap/box.h"
#include "logs/window.h"

enum { NARROWEST = 60, WIDEST = 300, TAB_STOP = 8, SEVERAL = 3, MANY = 6 };

/* A line of the file. */
struct row {
    struct slice text;
    size_t width;
    uint64_t start; /* a hash of its indentation and its first word, whatever the numbers in it */
};

typedef VECTOR(struct row) row_list;

struct wrapper {
    struct wrapping wrapping;
    size_t tab_width;  /* TAB_STOP on a terminal, and 1 for a program that counts characters */
    bool keeps_spaces; /* a line that was broken at a word still ends with the space */
    size_t broken;     /* how many lines of the sample are */
    struct map starts; /* how often each start is that of a row which continues no other */

    struct buffer held; /* the line so far */
    struct row last;    /* its last row, with the start of its first */
    uint64_t line;
};

/* What the sample shows for one column. Rows of one outline, as in a table, count once. */
struct traces {
    size_t reaching, broken;
    size_t distinct_breaks, distinct_outlines, distinct_ends;
    size_t short_breaks; /* the distinct ones before a short word */
};

static uint64_t start_of(struct slice text)
{
    uint64_t hash = hash_slice(HASH_START, slice_take_while(&text, char_is_space));
    for (struct slice word = slice_head(slice_take_word(&text), NARROWEST); word.size > 0;) {
        struct slice run = slice_take_while(&word, char_is_hex), digits = run;
        slice_take_while(&digits, char_is_letter);
        hash =
            hash_slice(hash_slice(hash, digits.size > 0 ? SLICE("0") : run), slice_head(word, 1));
        word = slice_from(word, 1);
    }
    return hash;
}

static uint64_t outline_of(struct slice text)
{
    uint64_t hash = HASH_START;
    for (size_t i = 1; i < text.size; i++)
        if (text.data[i] != ' ' && text.data[i - 1] == ' ')
            hash = hash_number(hash, i);
    return hash;
}

static struct row row_of(struct slice text, size_t tab_width)
{
    struct box_line parts;
    slice_drop_suffix(&text, "\r");
    if (box_split(text, &parts) && parts.lead.size == 0)
        text = parts.inside;
    struct row row = {text, .start = start_of(text)};
    for (size_t i = 0; i < text.size; i++)
        row.width += text.data[i] == '\t' ? tab_width - row.width % tab_width
                                          : (text.data[i] & 0xc0) != 0x80;
    return row;
}

static bool reaches_column(const struct wrapper *wrapper, struct row row, struct row next)
{
    size_t column = wrapper->wrapping.column;
    if (wrapper->wrapping.kind != WRAPPING_AT_WORDS)
        return row.width == column && !slice_ends_with(row.text, "  ");
    if (row.width == 0 || next.width == 0 || char_is_space(next.text.data[0]) ||
        (wrapper->keeps_spaces && row.width < column && !slice_ends_with(row.text, " ")))
        return false;
    return row.width + 1 + slice_take_word(&next.text).size > column;
}

static bool is_broken(const struct wrapper *wrapper, struct row row, struct row next)
{
    if (!reaches_column(wrapper, row, next) || next.width == 0 || next.start == row.start ||
        slice_starts_with_any(next.text, WORDS("\t", "   ")))
        return false;
    /* A cut at a column leaves any scrap of a word, which may look like a start by chance. */
    const struct map_entry *start = map_find(&wrapper->starts, next.start);
    if (wrapper->wrapping.kind == WRAPPING_AT_COLUMN)
        return !start || start->index == 1;
    if (start)
        return false;
    struct opening opening = table_find_opening(next.text, 0);
    return !opening.format || opening.offset > 0;
}

static bool is_new(struct map *seen, const char *kind, uint64_t value)
{
    bool added;
    map_insert(seen, hash_string(value, kind), &added);
    return added;
}

static struct traces find_traces(struct wrapper *wrapper, const row_list *rows)
{
    map_free(&wrapper->starts);
    for (size_t i = 0; i < rows->count; i++)
        if (i == 0 || !reaches_column(wrapper, rows->items[i - 1], rows->items[i]))
            map_insert(&wrapper->starts, rows->items[i].start, NULL)->index++;

    struct traces traces = {0};
    AUTO_MAP struct map seen = {0};
    for (size_t i = 0; i + 1 < rows->count; i++) {
        struct row row = rows->items[i], next = rows->items[i + 1];
        if (!reaches_column(wrapper, row, next))
            continue;
        uint64_t outline = outline_of(row.text);
        char end = row.text.data[row.text.size - 1];
        traces.reaching++;
        traces.distinct_outlines += is_new(&seen, "outline", outline);
        traces.distinct_ends += end == '>' || is_new(&seen, "end", (uint8_t)end); /* a pager's */
        if (is_broken(wrapper, row, next)) {
            traces.broken++;
            bool distinct = next.width != row.width && is_new(&seen, "break", outline + next.width);
            traces.distinct_breaks += distinct;
            traces.short_breaks +=
                distinct && 4 * slice_take_word(&next.text).size < wrapper->wrapping.column;
        }
    }
    wrapper->broken = traces.broken;
    return traces;
}

static bool is_usual_width(size_t column)
{
    return column == 72 || column == 80 || column == 100 || column == 120 || column == 132;
}

/* At words, no line may happen to end at the very edge. */
static bool is_near_usual_width(size_t column)
{
    return is_usual_width(column) || is_usual_width(column + 1) || is_usual_width(column + 2);
}

/* Prose may be wider, before or after the log. */
static bool is_widest_where_it_stands(const row_list *rows, size_t column)
{
    bool reached = false, passed = false;
    vector_for_each (row, rows) {
        if (row->width == column && passed)
            return false;
        reached |= row->width == column;
        passed |= reached && row->width > column;
    }
    return reached;
}

static bool try_column(struct wrapper *wrapper, const row_list *rows, size_t column, bool widest)
{
    wrapper->wrapping = (struct wrapping){WRAPPING_AT_COLUMN, column};
    struct traces traces = find_traces(wrapper, rows);
    size_t enough = widest || is_usual_width(column) ? SEVERAL : MANY;
    if (traces.distinct_breaks > 0 && 3 * traces.broken >= 2 * traces.reaching) {
        wrapper->wrapping.evidence = traces.distinct_breaks >= 2 * enough ? WRAPPING_PLAIN
                                     : traces.distinct_breaks >= enough   ? WRAPPING_LIKELY
                                                                          : WRAPPING_POSSIBLE;
        /* Where other lines are wider, one of a usual width is chance. */
        return traces.distinct_breaks >= enough ||
               (is_usual_width(column) && (widest || traces.distinct_breaks > 1));
    }
    wrapper->wrapping = (struct wrapping){WRAPPING_CLIPPED, column, WRAPPING_PLAIN};
    return widest && traces.distinct_outlines >= SEVERAL && traces.distinct_ends >= MANY &&
           traces.reaching * 20 >= rows->count;
}

static bool try_words(struct wrapper *wrapper, const row_list *rows, size_t column)
{
    wrapper->wrapping = (struct wrapping){WRAPPING_AT_WORDS, column, WRAPPING_LIKELY};
    for (int keeps_spaces = 1; keeps_spaces >= 0; keeps_spaces--) {
        wrapper->keeps_spaces = keeps_spaces;
        struct traces traces = find_traces(wrapper, rows);
        size_t spaced = 0;
        vector_for_each (row, rows)
            spaced += slice_ends_with(row->text, " ");
        if (traces.distinct_breaks < 2 || 4 * traces.broken < 3 * traces.reaching ||
            (keeps_spaces && 2 * spaced < traces.broken))
            continue;
        /* Where lines begin with a long path or time, that would fit after none of them. */
        if (traces.distinct_breaks < MANY || traces.short_breaks < SEVERAL ||
            !(keeps_spaces || is_near_usual_width(column)))
            wrapper->wrapping.evidence = WRAPPING_POSSIBLE;
        return true;
    }
    return false;
}

static bool find_wrapping(struct wrapper *wrapper, struct slice sample)
{
    AUTO_VECTOR row_list rows = {0};
    size_t counts[WIDEST + 2] = {0};
    for (struct slice line; slice_take_field(&sample, '\n', &line);) {
        struct row row = row_of(line, wrapper->tab_width);
        vector_append(NULL, &rows, row);
        counts[MIN(row.width, WIDEST + 1)]++;
    }
    size_t wider = counts[WIDEST + 1];
    for (size_t column = WIDEST; column >= NARROWEST && wider * 10 <= rows.count; column--) {
        bool widest = wider == 0 && counts[column] > 0;
        bool crowded = counts[column] >= SEVERAL || is_usual_width(column);
        /* Broken at words, as many lines end just short of the column as at it. */
        bool spread =
            counts[column] <= counts[column - 1] + counts[column - 2] + counts[column - 3];
        size_t at_words = widest && try_words(wrapper, &rows, column) ? wrapper->broken : 0;
        if (at_words && spread)
            return true;
        /* Words that are wider than the page fill it too, but account for few of the breaks. */
        if (crowded && is_widest_where_it_stands(&rows, column) &&
            try_column(wrapper, &rows, column, widest) && 3 * wrapper->broken >= 2 * at_words)
            return true;
        if (at_words)
            return try_words(wrapper, &rows, column);
        wider += counts[column];
    }
    return false;
}

static void wrapper_close(void *reader)
{
    struct wrapper *wrapper = reader;
    map_free(&wrapper->starts);
    buffer_free(&wrapper->held);
    free(wrapper);
}

static struct wrapper *wrapper_find(struct slice sample, size_t tab_width)
{
    struct wrapper *wrapper = heap_new(struct wrapper);
    wrapper->tab_width = tab_width;
    if (find_wrapping(wrapper, sample))
        return wrapper;
    wrapper_close(wrapper);
    return NULL;
}

static void *wrapper_open(struct slice sample)
{
    struct wrapper *best = wrapper_find(sample, TAB_STOP);
    struct wrapper *other = memchr(sample.data, '\t', sample.size) ? wrapper_find(sample, 1) : NULL;
    if (other && (!best || other->broken > best->broken))
        other = EXCHANGE(best, other);
    if (other)
        wrapper_close(other);
    return best;
}

static void wrapper_finish(void *reader, struct batch *batch)
{
    struct wrapper *wrapper = reader;
    if (!wrapper->line)
        return;
    uint64_t line = EXCHANGE(batch->line, wrapper->line);
    wrapper->line = 0;
    batch_add_line(batch, buffer_slice(&wrapper->held));
    batch->line = line;
    buffer_truncate(&wrapper->held, 0);
}

/* A word that is wider than the page is cut where it meets the edge, or after a hyphen. */
static bool lost_space(const struct wrapper *wrapper, struct row next)
{
    struct slice text = wrapper->last.text;
    if (wrapper->wrapping.kind != WRAPPING_AT_WORDS || wrapper->keeps_spaces ||
        (slice_ends_with(text, "-") && char_is_letter(slice_at(text, text.size - 2))))
        return false;
    size_t word = text.size - (slice_find_last(text, " ") + 1) + slice_take_word(&next.text).size;
    return wrapper->last.width < wrapper->wrapping.column || word <= wrapper->wrapping.column;
}

static bool wrapper_take(void *reader, struct slice *text, bool last, struct batch *batch)
{
    struct wrapper *wrapper = reader;
    struct slice line;
    if (!layout_take_line(text, last, &line))
        return false;
    struct row row = row_of(line, wrapper->tab_width);
    if (wrapper->line && wrapper->held.size < LOG_LINE_LIMIT &&
        is_broken(wrapper, wrapper->last, row)) {
        buffer_add(&wrapper->held, lost_space(wrapper, row) ? " " : "");
        row.start = wrapper->last.start;
    } else {
        wrapper_finish(wrapper, batch);
        wrapper->line = batch->line;
    }
    size_t offset = wrapper->held.size;
    buffer_add_slice(&wrapper->held, row.text);
    row.text = slice_from(buffer_slice(&wrapper->held), offset);
    wrapper->last = row;
    return true;
}

static struct wrapping wrapper_wrapping(const void *reader)
{
    return ((const struct wrapper *)reader)->wrapping;
}

const struct layout wrapped_layout = {
    .name = "lines cut at a column",
    .open = wrapper_open,
    .take = wrapper_take,
    .finish = wrapper_finish,
    .wrapping = wrapper_wrapping,
    .close = wrapper_close,
};
