/*
 * One incident's view of the queue: its own writer's lines, without their prefix. logs/format.h has
 * the functions that parsers call; these are the engine's.
 */
#pragma once

#include "logs/unwrap/prefix.h"

enum { LOG_REPORT_BYTE_LIMIT = 128 * MIB };

struct log_reader {
    struct queue *queue;
    const struct log_format *format;
    struct report *report;
    uint64_t serial;
    struct arena arena;

    struct envelope envelope; /* of the opening line */
    struct prefix prefix;
    uint64_t identity;
    bool interleaved; /* other identities have been seen to come and go */

    /* From this index on, the writer's other standard stream is read too. */
    size_t both_streams_from;
    size_t other_stream_index; /* of the last line that was passed over for being in that one */

    struct log_line opening, current;
    struct slice rest; /* of the current line, where several were run together */
    size_t opening_index, current_index, next_index, kept_index;
    unsigned unkept, patience;
    int64_t deadline;
    bool repeat, ended;
    uint64_t first_line, last_line, first_file_line;

    VECTOR(struct earlier_line *) earlier;
    size_t earlier_index; /* of the oldest line that has been looked at */
    uint64_t earlier_identity;
    uint64_t previous_serial; /* of the incident whose lines end the way back, if any */
};

/* Starts at the queue's line `index`, and keeps it. */
void reader_open(struct log_reader *reader, struct queue *queue, size_t index,
                 struct opening opening, struct report *report, uint64_t serial);
void reader_close(struct log_reader *reader);

/*
 * There was no incident. Gives the kept lines back, but no longer as openings, or a long run of
 * near misses would take quadratic time.
 */
void reader_abandon(struct log_reader *reader);

/* Gives the kept lines back as they were, for another reading. */
void reader_release(struct log_reader *reader);

/* Whether a line from log_before() has been kept. */
bool reader_has_kept(const struct log_line *earlier);

/* Goes back to the last kept line, to read what follows the incident. */
void reader_resume(struct log_reader *reader, unsigned patience);
