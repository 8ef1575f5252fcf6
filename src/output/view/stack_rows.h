/*
 * A stack as people read it: the user's frames, with each run of a framework's, a runtime's or the
 * system's frames folded into one row, and a recursion shown once. Every frame has a row, or is
 * counted in one.
 */
#pragma once

#include "report/thread.h"

enum row_kind {
    ROW_FRAME,
    ROW_FOLD,   /* stands for `count` frames from `frame` on */
    ROW_REMARK, /* a recursion, frames that were left out, a signal */
};

struct stack_row {
    enum row_kind kind;
    const struct frame *frame;
    size_t count;
    const char *text;      /* the function, or the words of a fold or a remark */
    const char *place;     /* "molecule.cpp:11", or the module; may be NULL, like the next three */
    const char *package;   /* "numpy 2.3.1", for a library's frame */
    const char *arguments; /* "path='a.mol', retries=3" */
    const char *source_line;
    bool quoted; /* it is the frame that the folding asked to quote */
};
typedef VECTOR(struct stack_row) stack_rows;

struct folding {
    bool none;                  /* show every frame, with addresses and whole paths */
    bool waiting;               /* the thread is asleep, and how it got to sleep is no news */
    bool keep_handler;          /* in a hang, the handler is the story */
    bool keep_folds;            /* they can be opened, so each keeps its place */
    bool outermost_first;       /* as in a tree of calls */
    bool goes_on;               /* it is a branch of such a tree, and calls further frames */
    const struct frame *blamed; /* always shown; may be NULL */
    const struct frame *quoted; /* one of the user's, shown with its source line; may be NULL */
    size_t most_rows;           /* of frames; the user's innermost are kept beyond it */
};

stack_rows stack_rows_build(struct arena *arena, const frame_list *frames, struct folding folding);
/* The rows for which a fold stands. */
stack_rows stack_rows_unfold(struct arena *arena, const struct stack_row *fold,
                             bool outermost_first);

/* "path='a.mol', retries=3", or NULL if there are none. */
const char *describe_arguments(struct arena *arena, const struct frame *frame, bool full);
