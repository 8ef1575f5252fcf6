/*
 * From paths to reports. What a file is shows in its content and never in its name: a log, saved
 * reports, a core, or any of these compressed or in an archive. Trouble with one file gets a line
 * on standard error, and the rest go on. Threads may read at once, each with a struct of its own.
 */
#pragma once

#include "pipeline/settings.h"
#include "report/report.h"

struct inputs {
    const struct settings *settings;
    /*
     * Takes over a report from the file at `path`, and returns false to stop all reading. A saved
     * report's own source.path still names the file that it first came from.
     */
    bool (*found)(void *context, struct report *report, const char *path);
    void *context;
    bool name_frames; /* in logs and saved reports, from the binaries that the settings lead to */
    bool quiet;       /* the caller shows progress itself */

    size_t reports;
    size_t failures; /* files that could not be read, or not to their end */
    size_t skipped;  /* empty and binary files in folders and archives, which are no failure */
    bool stopped;
};

struct input_file {
    const char *path; /* "-" is standard input */
    bool in_folder;
};
typedef VECTOR(struct input_file) input_list;

/* Adds the path or, for a folder, every regular file below it, in the order of their names. */
void inputs_list(struct inputs *inputs, const char *path, struct arena *arena, input_list *files);

/* Whether a file that has something in it is among them, by whatever name. */
bool inputs_include(const input_list *files, const char *path);

void inputs_read(struct inputs *inputs, const struct input_file *file);
