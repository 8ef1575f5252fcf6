/*
 * A frame as Go prints it, on two lines:
 *
 *     main.(*Scale).Weigh(0xc000012345, {0x49265d?, 0x5})
 *         /src/depot/main.go:11 +0x25 fp=0xc00004ef20 sp=0xc00004ef00 pc=0x47e565
 */
#pragma once

#include "report/report.h"

/* Start with a zeroed one for each stack. */
struct go_stack {
    struct thread *thread;  /* NULL where the frames are nobody's stack */
    struct frame *unplaced; /* the frame whose second line comes next */
};

/* Reads either line of a frame, or one that stands for frames that were left out. */
bool go_stack_read(struct go_stack *stack, struct report *report, struct slice line);
