/*
 * The parts of which pages are made. Each is whole without the scripts, and none has an id but a
 * problem's fingerprints, since processes that know nothing of each other may write to one page.
 */
#pragma once

#include "output/format.h"
#include "output/html/markup.h"
#include "output/view/tree_view.h"

enum fold_style {
    FOLDS_OPEN,
    FOLDS_OPEN_OUTERMOST_FIRST,
    FOLDS_STAY_SHUT, /* their frames are left out, to keep a long page small */
};

/* stack.c: the remarks, the rows and the registers. */
void html_add_stack(struct buffer *out, const struct stack_view *stack, enum fold_style folds);

/* cycle.c: the view's deadlock as a ring. */
void html_add_cycle(struct buffer *out, const struct view *view);

/* growth.c: a section, if the report says how memory filled up. */
void html_add_growth(struct buffer *out, const struct report *report);

/* tree.c: each is a section. */
void html_add_thread_tree(struct buffer *out, const struct tree_view *tree);
void html_add_job_tree(struct buffer *out, const struct tree_view *tree);

/* chart.c: counts over time. Each adds nothing unless the survey spans several periods. */
void html_add_survey_chart(struct buffer *out, const struct survey *survey);
void html_add_problem_chart(struct buffer *out, const struct survey *survey,
                            const struct problem *problem);
void html_add_sparkline(struct buffer *out, const struct survey *survey,
                        const struct problem *problem);

/* story.c: what a problem's line opens. `everything` adds the folded frames, steps and chart. */
void html_add_story(struct buffer *out, const struct survey *survey, const struct problem *problem,
                    bool everything, bool full);

/* survey.c: the members of html_output. */
void html_add_survey(struct buffer *out, const struct survey *survey,
                     const struct output_style *style);
void html_add_problem(struct buffer *out, const struct survey *survey,
                      const struct problem *problem, const struct output_style *style);
void html_add_survey_end(struct buffer *out, const struct survey *survey,
                         const struct output_style *style);
