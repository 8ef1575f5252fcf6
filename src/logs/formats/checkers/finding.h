/* What the reports of the sanitizers and of Valgrind have in common: several stacks for one error.
 */
#pragma once

#include "report/report.h"

/* Whose the frames are that come next. */
enum finding_stack {
    STACK_IGNORED,
    STACK_ACCESS,
    STACK_EARLIER_ACCESS,
    STACK_FREED,
    STACK_ALLOCATED
};

/* A line that announces a stack, as a pattern that may stand anywhere in it. */
struct stack_heading {
    const char *pattern;
    enum finding_stack stack;
};

/* The thread of an access, added if need be. The failing one is the report's first. */
struct thread *finding_thread(struct report *report, enum finding_stack stack);

/* Chooses the stack by the first heading that the line has. The table ends with a row of zeroes. */
bool finding_read_heading(const struct stack_heading *headings, struct slice line,
                          enum finding_stack *stack);

void finding_add_frame(struct report *report, enum finding_stack stack, struct frame frame);

/*
 * After a jump to where there is no code, a checker's unwinder often misses the function that
 * jumped. Marks the next frame as a guess.
 */
void finding_doubt_jumper(struct report *report);

/* Whether both failed on one line of source, or at one address. */
bool findings_share_place(const struct report *earlier, const struct report *later);

/* An abort, or libFuzzer's "deadly signal", of which the checker knows only the stack. */
bool finding_is_mere_abort(const struct report *report);
