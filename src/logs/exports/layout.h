/* A way of laying a log out that has to be undone from the start of the file, and its reader. */
#pragma once

#include "logs/exports/batch.h"

struct layout {
    const char *name;
    /* A reader for the file that begins with `sample`, or NULL if that is not laid out so. */
    void *(*open)(struct slice sample);
    /* Optional: loads the library that `take` needs. */
    bool (*prepare)(struct error *error);
    /*
     * Takes something from the front of `text`, which is not empty, and adds what entries it holds.
     * False if it needs more text first, which it never does if that is the `last`.
     */
    bool (*take)(void *reader, struct slice *text, bool last, struct batch *batch);
    /* Optional: at the end of the file. */
    void (*finish)(void *reader, struct batch *batch);
    /* Optional: how the reader had to treat the lines. */
    struct wrapping (*wrapping)(const void *reader);
    void (*close)(void *reader);

    bool sorted;        /* the entries may come in any order, and their times are to be trusted */
    bool only_reversed; /* oldest first, the file needs no reader */
};

extern const struct layout journal_layout, aws_text_layout, yaml_layout, json_layout, csv_layout,
    timed_layout, wrapped_layout;

/* Takes all that it can, and returns what has to wait for more. */
struct slice layout_read(const struct layout *layout, void *reader, struct slice text, bool last,
                         struct batch *batch);

/* For `take`: the next line without its newline, or a piece of one that is too long. */
bool layout_take_line(struct slice *text, bool last, struct slice *line);
