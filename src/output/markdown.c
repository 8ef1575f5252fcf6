/* --format markdown, to paste into a bug report. */
#include "base/text.h"
#include "output/terminal.h"
#include "output/view/problem_view.h"

#include <inttypes.h>

static void add_literal(struct buffer *out, struct slice text)
{
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        bool inside_word = c == '_' && i > 0 && char_is_word(text.data[i - 1]) &&
                           text.data[i - 1] != '_' && char_is_word(slice_at(text, i + 1)) &&
                           slice_at(text, i + 1) != '_';
        if (c == '<' || c == '&')
            buffer_add(out, c == '<' ? "&lt;" : "&amp;");
        else if (c == '@') /* a backslash does not stop a mention */
            buffer_add(out, "@&#8203;");
        else if (strchr("\\`*_[]>|~#$", c) && !inside_word)
            buffer_format(out, "\\%c", c);
        else
            buffer_add_char(out, c);
    }
}

/* Text that can make no link, tag, mention or table cell. What is in backquotes stays code. */
static void markdown_add_text(struct buffer *out, const char *text)
{
    AUTO_BUFFER struct buffer escaped = {0};
    text_add_escaped(&escaped, slice_of(text));
    struct slice rest = buffer_slice(&escaped);
    for (struct slice prose, code; slice_take_until(&rest, "`", &prose);) {
        add_literal(out, prose);
        /* In a table, even a bar inside code ends the cell. */
        code = slice_before(rest, "`");
        if (code.size == 0 || code.size == rest.size || slice_contains(code, "|") ||
            slice_at(rest, code.size + 1) == '`') {
            buffer_add(out, "\\`");
            continue;
        }
        buffer_format(out, "`%.*s`", SLICE_ARGUMENTS(code));
        rest = slice_from(rest, code.size + 1);
    }
    add_literal(out, rest);
}

/* No line of a stack begins with a backquote, so none can close the fence. */
static void markdown_add_stack(struct buffer *out, const struct stack_view *stack)
{
    struct terminal terminal = terminal_open(out, &(struct output_style){0});
    buffer_add(out, "```text\n");
    terminal_write_stack(&terminal, stack);
    buffer_add(out, "```\n");
}

static void add_line(struct buffer *out, const char *before, const char *text, const char *after)
{
    buffer_add(out, before);
    markdown_add_text(out, text);
    buffer_add(out, after);
}

static void add_list(struct buffer *out, const char *heading, const char *bullet,
                     const string_list *items)
{
    if (items->count > 0)
        add_line(out, "\n#### ", heading, "\n\n");
    vector_for_each (item, items)
        add_line(out, bullet, *item, "\n");
}

static void add_table(struct buffer *out, const char *head, const pair_list *rows)
{
    if (rows->count > 0)
        buffer_format(out, "\n| %s | |\n| --- | --- |\n", head);
    vector_for_each (row, rows) {
        add_line(out, "| ", row->name, " | ");
        add_line(out, NULL, row->value, " |\n");
    }
}

static void add_markdown(struct buffer *out, const struct report *report,
                         const struct output_style *style)
{
    AUTO_VIEW struct view view = view_build(report, style->full);
    add_line(out, "### ", view.verdict, "\n\n");
    add_line(out, "**", view.badge, "** ");
    add_line(out, NULL, view.subject, NULL);
    if (view.confidence)
        add_line(out, " (cause: ", view.confidence, ")");
    buffer_add(out, "\n\n");
    vector_for_each (reason, &view.reasons)
        add_line(out, "- ", *reason, "\n");

    add_list(out, "Who waits for whom", "- ", &view.cycle);
    add_table(out, "Processes", &view.processes);
    add_list(out, "Next steps", "1. ", &view.next_steps);
    add_table(out, "Working on", &view.working_on);
    vector_for_each (stack, &view.stacks) {
        add_line(out, "\n#### ", stack->title, "\n\n");
        markdown_add_stack(out, stack);
    }
    add_table(out, "Facts", &view.facts);
    buffer_add_char(out, '\n');
}

static void add_markdown_survey(struct buffer *out, const struct survey *survey,
                                UNUSED const struct output_style *style)
{
    AUTO_ARENA struct arena arena = {0};
    add_line(out, "## ", survey_headline(&arena, survey),
             "\n\n| Reports | Problem | |\n| --: | --- | --- |\n");
    vector_for_each (problem, &survey->problems) {
        buffer_format(out, "| %" PRIu64, problem->count.value);
        add_line(out, " | ", problem->title, " | ");
        add_line(out, NULL, problem_status_label(problem->status), " |\n");
    }
}

static void add_markdown_problem(struct buffer *out, const struct survey *survey,
                                 const struct problem *problem, const struct output_style *style)
{
    if (!problem_is_detailed(survey, problem, style->full))
        return;
    AUTO_REPORT struct report *example = problem_example(problem);
    AUTO_VIEW struct view view = problem_view_build(problem, example, style->full);
    add_line(out, "\n### ", view.verdict, "\n\n");
    add_line(out, NULL, view.subject, ".");
    vector_for_each (reason, &view.reasons)
        add_line(out, " ", *reason, NULL);
    buffer_add(out, "\n");
    add_table(out, "Processes", &view.processes);
    buffer_add(out, "\n");
    vector_for_each (stack, &view.stacks)
        markdown_add_stack(out, stack);
    add_table(out, "Facts", &view.facts);
}

const struct output_format markdown_output = {
    .add_report = add_markdown,
    .add_survey = add_markdown_survey,
    .add_problem = add_markdown_problem,
};
