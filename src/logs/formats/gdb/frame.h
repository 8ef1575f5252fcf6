/*
 * One frame as gdb prints it, once its wrapped lines have been put together again:
 *
 *     #2 0x00007f31c2a01184 in chem::Atom::mass (this=0x0) at molecule.cpp:11
 *     #3 0x00007f31c2a011f0 in ?? () from /app/libmolecule.so
 *     #4 <signal handler called>
 */
#pragma once

#include "report/report.h"

struct gdb_frame {
    struct number level; /* unknown in the line that says where the program has stopped */
    struct number address;
    struct slice name, arguments, file, module;
    uint64_t line;
    bool trampoline;
};

/* False if the text is no frame, or was cut before the end of its name. */
bool gdb_frame_split(struct slice text, struct gdb_frame *parts);

/* Whether `next` is the rest of a frame that gdb has wrapped after `text`. */
bool gdb_frame_goes_on(struct slice text, struct slice next);

/*
 * Adds the frame to the stack. If gdb's Python extension has described the interpreter's frame in
 * its arguments, adds that first.
 */
void gdb_frame_add(struct report *report, struct thread *stack, const struct gdb_frame *parts);
