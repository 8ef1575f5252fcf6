/*
 * The lines in which Julia's runtime prints a frame, and in which CUDA.jl's kernels print theirs:
 *
 *     wait at ./task.jl:996                 jl_apply at /src/julia.h:1982 [inlined]
 *     jfptr_YY.1_301099 at /lib/sys.so (unknown line)
 *     unknown function (ip: 0x7f09a272436f) at /lib/libc.so.6
 */
#pragma once

#include "report/report.h"

bool julia_is_frame(struct slice line);

/* Fills a zeroed frame, if the line is one. */
bool julia_read_frame(struct report *report, struct slice line, struct frame *frame);

/* Takes the file, the line and the language from "./task.jl:996 [inlined]". */
bool julia_read_place(struct report *report, struct slice text, struct frame *frame);
