/*
 * One crash often leaves several pieces in a log: glibc's last words, a handler's backtrace, the
 * runtime's own block, the kernel's line. A piece waits here until the log has moved on, and those
 * that describe one incident leave as one report, in the order in which they began.
 */
#pragma once

#include "logs/table.h"

/* How far apart, in lines, two pieces may lie. */
enum { JOIN_DISTANCE = 200 };

struct piece {
    struct report *report;
    const struct log_format *format;
    format_set formats; /* of all the pieces that were joined in this one */
    uint64_t serial;    /* of the latest of them */
    uint64_t last_line;
    uint64_t previous_serial; /* of its writer's piece before, if that is near; else 0 */
    size_t gap;               /* how many of that writer's lines lie between */
    bool closed;              /* a shell has said that the process is dead */
};

typedef VECTOR(struct piece) piece_list;

/* Joins the piece to one that waits, or adds it to them. */
void join_add(piece_list *waiting, struct piece piece);

/* Takes the first report, if no piece from `line` on can belong to it; or returns NULL. */
struct report *join_take_complete(piece_list *waiting, uint64_t line);
