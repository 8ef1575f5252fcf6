/* Which of a process's open files it was probably working on. */
#pragma once

#include "report/report.h"

typedef VECTOR(const struct open_file *) input_list;

/*
 * The files that it reads, each once, in the order of their descriptors. Not among them are its
 * output and logs, code and the files of installed packages, shared memory and scratch files.
 */
input_list report_likely_inputs(struct arena *arena, const struct report *report);
