/*
 * Where the processes of a job are in the user's own code, for its lead's report. Only those frames
 * are kept, and equal stacks once, so a thousand ranks add a few lines to it.
 */
#pragma once

#include "job/roster.h"

/* Copies of a classified thread's own frames, with what names and places them and nothing else. */
frame_list stacks_outline(struct arena *arena, const struct thread *thread);

/* Fills `job.stacks` of the lead's report, after `job.hosts`. */
void stacks_record(const struct roster *roster, const struct roster_entry *lead,
                   struct report *report);
