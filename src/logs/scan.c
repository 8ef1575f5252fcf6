#include "logs/scan.h"

#include "base/clock.h"
#include "base/debug.h"
#include "base/text.h"
#include "logs/exports/rating.h"
#include "logs/join/context.h"
#include "logs/join/join.h"
#include "logs/origin.h"
#include "logs/parse/platform.h"
#include "logs/parse/signals.h"
#include "logs/parse/stack.h"
#include "logs/parse/timestamp.h"

enum {
    JOIN_WAIT_MS = 500, /* how long a pipe may take to bring the next piece */
    REMAINDER_SEARCHED = 4 * KIB,
};

struct scan {
    const struct scan_listener *listener;
    struct queue queue;
    struct wrapping wrapping;
    piece_list waiting;
    origin_list origins; /* of the pieces that wait */
    int64_t join_deadline;
    uint64_t serial;
    bool warned_of_long_line, stopped;
};

static void scan_release(struct scan *scan, uint64_t line)
{
    for (struct report *report; (report = join_take_complete(&scan->waiting, line));) {
        origin_apply(&scan->origins, scan->wrapping, report);
        if (scan->stopped)
            report_free(report);
        else
            scan->stopped = !scan->listener->found(scan->listener->context, report);
    }
}

static void scan_warn_of_long_line(struct scan *scan)
{
    uint64_t line = scan->queue.window.first_long_line;
    if (!line || EXCHANGE(scan->warned_of_long_line, true))
        return;
    struct error warning;
    error_set(&warning, "line %ju is longer than the limit of %s, and is read in pieces",
              (uintmax_t)line, text_size(LOG_LINE_LIMIT).text);
    scan->listener->warn(scan->listener->context, warning.message);
}

static struct piece piece_complete(struct log_reader *reader, format_set format, bool may_join)
{
    struct report *report = reader->report;
    struct piece piece = {report, reader->format, format, .serial = reader->serial};
    if (reader->format->complete) {
        piece.last_line = reader->last_line;
        return piece;
    }
    platform_infer(report);
    context_forget_cut_name(reader);
    context_add_telling_lines(reader);
    piece.closed = context_read_obituary(reader);
    struct thread *failing = report_failing_thread(report);
    if (failing && report->kind == KIND_CRASH && !report->defect.type &&
        log_signal_is_way_to_abort(report->signal.name))
        log_mark_abort_helpers(failing);
    origin_add_full_disk(reader);
    piece.last_line = reader->last_line;
    const struct log_line *line;
    for (size_t distance = 1; may_join && (line = log_before(reader, distance)); distance++)
        piece.gap += !reader_has_kept(line);
    piece.previous_serial = reader->previous_serial;
    report->source.line = (int64_t)reader->first_line;
    if (!report->time)
        report->time = moment_format(&report->arena, reader->envelope.time)
                           ?: timestamp_read(&report->arena, reader->opening.prefix);
    return piece;
}

/* One reading of the lines from an opening one on. */
struct attempt {
    struct log_reader reader;
    struct report *report;
    bool found;
};

static void attempt_free(struct attempt *attempt)
{
    reader_close(&attempt->reader);
    report_free(attempt->report);
}

static void attempt_read(struct attempt *attempt, struct scan *scan, size_t index,
                         struct opening opening, size_t both_streams_from)
{
    struct log_reader *reader = &attempt->reader;
    if (attempt->report) {
        reader_release(reader);
        attempt_free(attempt);
    }
    attempt->report = report_new(KIND_CRASH, opening.format->name);
    reader_open(reader, &scan->queue, index, opening, attempt->report, ++scan->serial);
    reader->both_streams_from = both_streams_from;
    attempt->found = opening.format->parse(reader, &reader->opening, attempt->report);
}

static size_t attempt_rate(const struct attempt *attempt)
{
    return attempt->found ? 1 + report_rate_stacks(attempt->report) : 0;
}

/*
 * What a program prints to its other standard stream is noise as a rule. But a report may begin in
 * one and go on in the other, which shows in better stacks.
 */
static void attempt_other_stream(struct attempt *attempt, struct scan *scan, size_t index,
                                 struct opening opening)
{
    size_t end = attempt->reader.kept_index;
    if (attempt->reader.other_stream_index <= end || !queue_at(&scan->queue, index))
        return;
    size_t alone = attempt_rate(attempt);
    attempt_read(attempt, scan, index, opening, end);
    if (attempt_rate(attempt) > alone)
        debug("logs", "the incident goes on in its writer's other stream");
    else if (queue_at(&scan->queue, index))
        attempt_read(attempt, scan, index, opening, SIZE_MAX);
}

static bool scan_parse(struct scan *scan, size_t index, struct opening opening)
{
    AUTO(attempt_free) struct attempt attempt = {0};
    attempt_read(&attempt, scan, index, opening, SIZE_MAX);
    attempt_other_stream(&attempt, scan, index, opening);
    if (!attempt.found) {
        reader_abandon(&attempt.reader);
        return false;
    }
    join_add(&scan->waiting, piece_complete(&attempt.reader, opening.bit, scan->waiting.count > 0));
    if (!opening.format->complete)
        vector_append(NULL, &scan->origins, origin_of(&attempt.reader));
    attempt.report = NULL;
    scan->join_deadline = clock_monotonic_ms() + JOIN_WAIT_MS;
    return true;
}

/* Where lines were run together, an incident may end, and another begin, within one. */
static bool line_reopen(struct queued_line *line)
{
    struct opening opening = table_find_opening(slice_head(line->unclaimed, REMAINDER_SEARCHED), 0);
    if (!opening.format)
        return false;
    line->text = EXCHANGE(line->unclaimed, SLICE(""));
    line->opening = opening;
    line->claimed_by = 0;
    return true;
}

static void scan_line(struct scan *scan, size_t index)
{
    format_set refused = 0;
    for (struct queued_line *line; (line = queue_at(&scan->queue, index));) {
        if (line->claimed_by && !line_reopen(line))
            return;
        struct opening opening = refused ? table_find_opening(line->text, refused) : line->opening;
        if (!opening.format)
            return;
        scan_release(scan, line->number);
        refused = scan_parse(scan, index, opening) ? 0 : refused | opening.bit;
    }
}

/* Passes over raw input until the queue has more lines. False at the end. */
static bool scan_seek(struct scan *scan)
{
    const struct window *window = &scan->queue.window;
    while (!window_is_finished(window) && !scan->stopped) {
        bool waiting = scan->waiting.count > 0;
        if (queue_seek_opening(&scan->queue, waiting ? scan->join_deadline : NO_DEADLINE))
            return true;
        scan_warn_of_long_line(scan);
        scan_release(scan, window->silent ? UINT64_MAX : window->line);
    }
    return false;
}

static void scan_stream(struct stream *text, bool tagged, struct wrapping wrapping,
                        const struct scan_listener *listener)
{
    struct scan scan = {.listener = listener, .wrapping = wrapping};
    queue_open(&scan.queue, text, tagged);
    for (size_t index = 0; !scan.stopped && (index < queue_end(&scan.queue) || scan_seek(&scan));
         index++) {
        index = MAX(index, scan.queue.first);
        scan_line(&scan, index);
        queue_forget(&scan.queue, index);
    }
    scan_warn_of_long_line(&scan);
    scan_release(&scan, UINT64_MAX);
    vector_free(&scan.waiting);
    vector_free(&scan.origins);
    queue_close(&scan.queue);
}

static bool add_rating(void *rating, struct report *report)
{
    *(size_t *)rating += report_rate_stacks(report);
    report_free(report);
    return true;
}

static void ignore_warning(UNUSED void *context, UNUSED const char *message)
{
}

static size_t rate_stacks(struct stream *tagged)
{
    size_t rating = 0;
    scan_stream(tagged, true, (struct wrapping){0},
                &(struct scan_listener){add_rating, ignore_warning, &rating});
    return rating;
}

void scan_log(struct stream *text, const struct scan_listener *listener)
{
    struct wrapping wrapping = {0};
    /* Mail is wrapped too, but says where. */
    bool is_mail = decode_detect_quoted_printable(buffer_slice(&text->ahead));
    AUTO_STREAM struct stream *export = is_mail ? NULL : export_open(text, rate_stacks, &wrapping);
    scan_stream(export ?: text, export != NULL, wrapping, listener);
    if (export && export->failed)
        stream_fail(text, "%s", export->error.message);
}
