#include "logs/unwrap/pieces.h"

#include "logs/window.h"

enum { WRITER_LIMIT = 8 };

struct begun_line {
    struct buffer text;
    struct envelope envelope;
    uint64_t file_line;
};

static void take_begun(struct pieces *pieces, struct begun_line *begun, struct unpacked_line *line)
{
    buffer_free(&pieces->whole);
    pieces->whole = begun->text;
    line->text = buffer_slice(&pieces->whole);
    line->envelope = begun->envelope;
    line->envelope.partial = false;
    line->file_line = begun->file_line;
    vector_remove(&pieces->begun, (size_t)(begun - pieces->begun.items), 1);
}

bool pieces_join(struct pieces *pieces, struct unpacked_line *line)
{
    struct begun_line *begun = NULL;
    vector_for_each (each, &pieces->begun)
        if (envelopes_share_stream(&each->envelope, &line->envelope))
            begun = each;
    if (!begun && (!line->envelope.partial || pieces->begun.count == WRITER_LIMIT))
        return true;
    if (!begun) {
        begun = vector_push(NULL, &pieces->begun);
        *begun = (struct begun_line){.envelope = line->envelope, .file_line = line->file_line};
    }
    buffer_add_slice(&begun->text, line->text);
    if (line->envelope.partial && begun->text.size < LOG_LINE_LIMIT)
        return false;
    take_begun(pieces, begun, line);
    return true;
}

bool pieces_take_unfinished(struct pieces *pieces, struct unpacked_line *line)
{
    if (pieces->begun.count == 0)
        return false;
    take_begun(pieces, pieces->begun.items, line);
    return true;
}

void pieces_free(struct pieces *pieces)
{
    vector_for_each (begun, &pieces->begun)
        buffer_free(&begun->text);
    vector_free(&pieces->begun);
    buffer_free(&pieces->whole);
}
