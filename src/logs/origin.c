#include "logs/origin.h"

#include "base/clock.h"
#include "base/debug.h"
#include "base/text.h"
#include "logs/parse/pattern.h"
#include "logs/unwrap/shape.h"

enum { LOOK_AHEAD_WAIT_MS = 200, LONGEST_COMPLAINT = 500 };

/* These pass on what other processes print, under their own pid. */
static bool is_relay(struct slice name)
{
    struct slice rest = name;
    bool is_container_id = slice_take_while(&rest, char_is_hex).size == 12 && rest.size == 0;
    return is_container_id || slice_ends_with(name, ".sh") ||
           slice_is_any(name, WORDS("sh", "bash", "sudo", "systemd", "dockerd", "docker",
                                    "containerd", "conmon", "podman", "kubelet", "supervisord"));
}

/* "(Tiler pid=5120, ip=…)", "[pid 5120]", or syslog's "host tiler[5120]:". */
static int64_t pid_in_prefix(struct slice prefix)
{
    struct match match;
    if (pattern_find_any(prefix, WORDS(" pid=%d", "(pid=%d", "[pid=%d", "[pid %d]"), &match))
        return MAX((int64_t)match.number[0], 0);
    bool timed = false;
    for (struct slice word; (word = slice_take_word(&prefix)).size > 0;) {
        if (timed && pattern_match(word, "%w[%d]:%$", &match))
            return is_relay(match.text[0]) ? 0 : MAX((int64_t)match.number[1], 0);
        timed |= shape_has_clock(word);
    }
    return 0;
}

struct origin origin_of(const struct log_reader *reader)
{
    struct origin origin = {reader->first_line, reader->first_file_line};
    if (!reader->format->from_outside) {
        struct slice prefix = reader->prefix.universal ? reader->opening.prefix : SLICE("");
        origin.pid = pid_in_prefix(prefix) ?: reader->envelope.pid;
    }
    return origin;
}

static void note_wrapping(struct wrapping wrapping, struct report *report)
{
    if (wrapping.kind == WRAPPING_AT_COLUMN)
        report_add_note(report,
                        "The log was wrapped at column %zu, and its lines were joined again.",
                        wrapping.column);
    else if (wrapping.kind == WRAPPING_AT_WORDS)
        report_add_note(report,
                        "The log was wrapped at words, near column %zu, which cannot be undone for "
                        "sure: frames and locks may be missing.",
                        wrapping.column);
    else if (wrapping.kind == WRAPPING_CLIPPED)
        report_add_note(report,
                        "The log was cut off or wrapped at column %zu, which cannot be undone: "
                        "frames and locks may be missing.",
                        wrapping.column);
    report->source.truncated |= wrapping.kind > WRAPPING_AT_COLUMN;
}

void origin_apply(origin_list *origins, struct wrapping wrapping, struct report *report)
{
    if (report->fingerprint) /* a saved report keeps its own */
        return;
    note_wrapping(wrapping, report);
    for (size_t i = 0; i < origins->count; i++) {
        struct origin origin = origins->items[i];
        if (origin.number != (uint64_t)report->source.line)
            continue;
        report->source.line = (int64_t)origin.file_line;
        if (!report->process.pid && origin.pid) {
            debug("logs", "the pid is %jd, as the lines' prefix says", (intmax_t)origin.pid);
            report->process.pid = origin.pid;
        }
        vector_remove(origins, 0, i + 1);
        return;
    }
}

static bool says_disk_is_full(struct slice text)
{
    return slice_contains_any(text, WORDS("No space left on device", "Disk quota exceeded"));
}

void origin_add_full_disk(struct log_reader *reader)
{
    struct report *report = reader->report;
    if (!string_equals(report->signal.name, "SIGBUS") ||
        string_equals(report->signal.code, "BUS_ADRALN"))
        return;
    vector_for_each (message, &report->messages)
        if (says_disk_is_full(slice_of(message->text)))
            return;

    int64_t deadline = clock_monotonic_ms() + LOOK_AHEAD_WAIT_MS;
    for (size_t distance = 1; distance <= LOG_HISTORY_LINES; distance++) {
        const struct queued_line *lines[] = {
            queue_at(reader->queue, reader->opening_index - distance),
            queue_peek(reader->queue, reader->kept_index + distance, deadline)};
        array_for_each (line, lines) {
            if (!*line || !says_disk_is_full((*line)->text))
                continue;
            debug("logs", "line %ju speaks of a full disk, near a bus error",
                  (uintmax_t)(*line)->file_line);
            report_add_message(report, MESSAGE_NEARBY, utf8_head((*line)->text, LONGEST_COMPLAINT));
            return;
        }
    }
}
