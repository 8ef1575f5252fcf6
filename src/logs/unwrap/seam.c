#include "logs/unwrap/seam.h"

#include "logs/table.h"
#include "logs/window.h"

enum { LINES_BETWEEN_PIECES = 8, UNSPLIT_LIMIT = 64 };

bool seam_is_possible(const struct seam *seam)
{
    return seam->unsplit < UNSPLIT_LIMIT;
}

static bool has_marker(struct slice text)
{
    return table_find_marker(text) != SLICE_NOT_FOUND;
}

static bool has_marker_across(const struct seam *seam, struct slice next)
{
    char both[2 * SEAM_REACH];
    next = slice_head(next, SEAM_REACH);
    memcpy(both, seam->end, seam->size);
    memcpy(both + seam->size, next.data, next.size);
    return has_marker((struct slice){both, seam->size + next.size});
}

static void seam_advance(struct seam *seam, struct slice text, bool is_piece)
{
    if (is_piece) {
        *seam = (struct seam){.size = MIN(text.size, SEAM_REACH), .patience = LINES_BETWEEN_PIECES};
        memcpy(seam->end, text.data + text.size - seam->size, seam->size);
    } else if (seam_is_open(seam)) {
        seam->patience--;
    } else {
        seam->unsplit += text.size >= LOG_LONG_LINE;
    }
}

bool seam_shows_marker(struct seam *seam, const struct unpacked_line *line)
{
    bool is_open = seam_is_open(seam), is_piece = line->envelope.partial;
    bool marked = ((is_open || is_piece) && has_marker(line->text)) ||
                  (is_open && has_marker_across(seam, line->text));
    if (marked)
        seam->patience = 0;
    else
        seam_advance(seam, line->text, is_piece);
    return marked;
}

/* The inside of the JSON string that covers the middle of the record, or nothing. */
static struct slice middle_string(struct slice record)
{
    const char *middle = record.data + record.size / 2, *start = middle, *end = middle;
    do
        start = memrchr(record.data, '"', (size_t)(start - record.data));
    while (start && start > record.data && start[-1] == '\\');
    while ((end = memchr(end, '"', (size_t)(record.data + record.size - end))) && end[-1] == '\\')
        end++;
    return start && end ? slice_between(start + 1, end) : SLICE("");
}

/* No marker has a character that JSON escapes, so the string shows them as it stands. */
bool seam_skim(struct seam *seam, struct slice record)
{
    if (seam->size == 0 || record.size < LOG_LONG_LINE || !slice_starts_with(record, "{"))
        return false;
    struct slice text = middle_string(record);
    if (text.size < LOG_LONG_LINE || has_marker(record) ||
        (seam_is_open(seam) && has_marker_across(seam, text)))
        return false;
    seam_advance(seam, text, !slice_ends_with(text, "\\n"));
    return true;
}
