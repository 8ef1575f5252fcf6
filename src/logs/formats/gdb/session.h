/*
 * One stop of a program under gdb, or one run of pstack. A transcript may show the same stack
 * several times, and before it says whose it is.
 */
#pragma once

#include "base/map.h"
#include "logs/format.h"

struct session {
    struct report *report;
    /*
     * The report's first thread is the one that gdb had selected at the start. At the end it may
     * turn out to be one of the numbered ones.
     */
    struct map numbered; /* from gdb's number to an index in the report's threads */
    size_t current;

    struct thread stack; /* the one being read */
    uint64_t next_level;
    bool aside; /* the frames being printed are those of `up` or `frame`, and no stack */

    bool in_python, asked_for_address; /* what the last command was */

    size_t frames_listed;
    bool interactive; /* a prompt was seen, so a stack may be asked for twice */
    bool stopped;     /* gdb has said why the program stopped */
    bool alive;       /* by attaching, an interrupt or a breakpoint */
};

/* Decides what the session showed: which thread failed, of what, and who waits for what. */
void session_conclude(struct session *session);
