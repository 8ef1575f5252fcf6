/* --format text */
#include "output/terminal.h"
#include "output/view/problem_view.h"

enum { INDENT = 2, STEP_COLUMN = 6, FACT_COLUMN = 16, VERDICT_WIDTH = 84 };

static void write_heading(struct terminal *terminal, const char *heading)
{
    terminal_end_line(terminal);
    terminal_write(terminal, INK_BOLD, heading);
    terminal_end_line(terminal);
}

static void write_answer(struct terminal *terminal, const struct view *view)
{
    terminal_write(terminal, INK_ALARM, view->badge);
    if (*view->subject)
        terminal_move_to(terminal, 0);
    terminal_write(terminal, INK_PLAIN, view->subject);
    terminal_end_line(terminal);

    terminal_write(terminal, INK_BOLD, view->verdict);
    if (view->confidence) {
        terminal_move_to(terminal, MIN(terminal->width, VERDICT_WIDTH) - strlen(view->confidence));
        terminal_write(terminal, INK_FAINT, view->confidence);
    }
    terminal_end_line(terminal);
    vector_for_each (reason, &view->reasons)
        terminal_write_wrapped(terminal, INDENT, *reason);
    vector_for_each (link, &view->cycle)
        terminal_write_wrapped(terminal, 2 * INDENT, *link);
    terminal_write_pairs(terminal, INDENT, &view->processes);
    vector_for_each (step, &view->next_steps) {
        terminal_write(terminal, INK_BOLD, step == view->next_steps.items ? "Next" : "Then");
        terminal_write_wrapped(terminal, STEP_COLUMN, *step);
    }
}

static void write_facts(struct terminal *terminal, const pair_list *facts, size_t indent)
{
    vector_for_each (fact, facts) {
        terminal_move_to(terminal, indent);
        if (fact == facts->items || !string_equals(fact->name, fact[-1].name))
            terminal_write(terminal, INK_FAINT, fact->name);
        terminal_write_wrapped(terminal, FACT_COLUMN, fact->value);
    }
}

static void add_text(struct buffer *out, const struct report *report,
                     const struct output_style *style)
{
    AUTO_VIEW struct view view = view_build(report, style->full);
    struct terminal terminal = terminal_open(out, style);
    write_answer(&terminal, &view);

    if (view.working_on.count > 0)
        write_heading(&terminal, "Working on");
    terminal_write_pairs(&terminal, INDENT, &view.working_on);

    vector_for_each (stack, &view.stacks) {
        write_heading(&terminal, stack->title);
        terminal_write_stack(&terminal, stack);
    }
    if (view.facts.count > 0)
        terminal_end_line(&terminal);
    write_facts(&terminal, &view.facts, 0);
    terminal_end_line(&terminal);
}

static void add_text_survey(struct buffer *out, const struct survey *survey,
                            const struct output_style *style)
{
    AUTO_ARENA struct arena arena = {0};
    struct terminal terminal = terminal_open(out, style);
    terminal_write(&terminal, INK_BOLD, survey_headline(&arena, survey));
    buffer_add(out, "\n\n");
}

static void add_text_problem(struct buffer *out, const struct survey *survey,
                             const struct problem *problem, const struct output_style *style)
{
    bool detailed = problem_is_detailed(survey, problem, style->full);
    AUTO_REPORT struct report *example = detailed ? problem_example(problem) : NULL;
    AUTO_VIEW struct view view = problem_view_build(problem, example, style->full);
    struct terminal terminal = terminal_open(out, style);
    terminal_write(&terminal, INK_ALARM, view.subject);
    terminal_move_to(&terminal, FACT_COLUMN);
    terminal_write(&terminal, INK_BOLD, view.verdict);
    if (view.badge)
        terminal_move_to(&terminal, 0);
    terminal_write(&terminal, problem->status == STATUS_NEW ? INK_ALARM : INK_FAINT, view.badge);
    terminal_end_line(&terminal);
    if (!detailed)
        return;

    vector_for_each (reason, &view.reasons)
        terminal_write_wrapped(&terminal, INDENT, *reason);
    terminal_write_pairs(&terminal, INDENT, &view.processes);
    vector_for_each (stack, &view.stacks)
        terminal_write_stack(&terminal, stack);
    write_facts(&terminal, &view.facts, INDENT);
    terminal_end_line(&terminal);
}

const struct output_format text_output = {
    .add_report = add_text,
    .add_survey = add_text_survey,
    .add_problem = add_text_problem,
};
