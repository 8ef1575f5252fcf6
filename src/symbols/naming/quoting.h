/*
 * The text of the line that a frame is at. The path comes from a binary or a process that may be
 * anyone's, and the report may go to anyone: so only a regular file is read, and root reads it with
 * the rights of the user whose process it was. A file that is newer than its binary, or failing
 * that than the process, may not be the one that ran, and is not quoted.
 */
#pragma once

#include "base/map.h"
#include "report/report.h"
#include "symbols/files/finder.h"

struct quoter {
    struct report *report;
    struct finder *finder;
    struct map files; /* their contents, by path */
    bool noted_change;
    struct arena arena;
};

void quoter_free(struct quoter *quoter);

/* `binary` is the file whose DWARF gave the path, or NULL where a runtime gave it. */
void quoter_quote(struct quoter *quoter, struct frame *frame, const struct elf_file *binary);

/* Moves a frame from the C that Cython wrote, if that is at hand, to its line of the .pyx file. */
void quoter_trace_cython(struct quoter *quoter, struct frame *frame, const struct elf_file *binary);
