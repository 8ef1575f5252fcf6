/*
 * The parts of which pages are made. Each is whole without page.js, and none has an id but a
 * problem, since processes that know nothing of each other may write to one page.
 */
#pragma once

#include "output/format.h"
#include "output/html/markup.h"
#include "output/view/view.h"

enum fold_style {
    FOLDS_OPEN,
    FOLDS_OPEN_OUTERMOST_FIRST,
    FOLDS_STAY_SHUT, /* their frames are left out, to keep a long page small */
};

/* stack.c */
void html_add_rows(struct buffer *out, const stack_rows *rows, enum fold_style folds);
/* The remarks, the rows and the registers. */
void html_add_stack(struct buffer *out, const struct stack_view *stack, enum fold_style folds);

/* cycle.c: a drawing of the view's deadlock. */
void html_add_cycle(struct buffer *out, const struct view *view);

/* tree.c: all threads, merged where their outer frames are the same. */
void html_add_thread_tree(struct buffer *out, const struct report *report, bool full);

/* chart.c: counts over time. Each adds nothing unless the survey spans several periods. */
void html_add_survey_chart(struct buffer *out, const struct survey *survey);
void html_add_problem_chart(struct buffer *out, const struct survey *survey,
                            const struct problem *problem);
void html_add_sparkline(struct buffer *out, const struct survey *survey,
                        const struct problem *problem);

/* survey.c: the members of html_output. */
void html_add_survey(struct buffer *out, const struct survey *survey,
                     const struct output_style *style);
void html_add_problem(struct buffer *out, const struct survey *survey,
                      const struct problem *problem, const struct output_style *style);
void html_add_survey_end(struct buffer *out, const struct survey *survey,
                         const struct output_style *style);
