#include "logs/unwrap/seam.h"

#include "logs/table.h"
#include "logs/window.h"

enum { LINES_BETWEEN_PIECES = 32, UNSPLIT_LIMIT = 64 };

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

bool seam_shows_marker(struct seam *seam, const struct unpacked_line *line)
{
    struct slice text = line->text;
    bool continues = seam_is_open(seam) && envelopes_share_stream(&seam->envelope, &line->envelope);
    bool marked = ((continues || line->envelope.partial) && has_marker(text)) ||
                  (continues && has_marker_across(seam, text));
    if (line->envelope.partial && !marked) {
        *seam = (struct seam){.size = MIN(text.size, SEAM_REACH),
                              .envelope = line->envelope,
                              .patience = LINES_BETWEEN_PIECES};
        memcpy(seam->end, text.data + text.size - seam->size, seam->size);
    } else if (continues || marked) {
        seam->patience = 0;
    } else if (seam_is_open(seam)) {
        seam->patience--;
    } else {
        seam->unsplit += text.size >= LOG_LONG_LINE;
    }
    return marked;
}
