/* --format html: one page that needs no network. */
#include "output/html/parts.h"

/* page.html with page.css and page.js in it. It leaves <main> open, for the file's end to close. */
extern const char _binary_opening_html_start[], _binary_opening_html_end[];

static struct slice opening(void)
{
    return slice_between(_binary_opening_html_start, _binary_opening_html_end);
}

static void add_verdict(struct buffer *out, const struct view *view)
{
    html_add(out, "<header class=\"verdict\"><p class=\"subject\">");
    html_add(out, "<span class=\"badge\" data-kind=\"%s\">%s</span> <span>%s</span></p>\n",
             view->badge, view->badge, view->subject);
    html_add(out, "<div class=\"headline\"><h1>%s</h1>", view->verdict);
    if (view->confidence)
        html_add(out, "<p class=\"chip\">cause: %s</p>", view->confidence);
    html_add(out, "</div>\n");
    html_add_sentences(out, "ul", "reasons", &view->reasons);
    if (view->next_steps.count > 0) {
        html_add(out, "<div class=\"card next\"><h2>Next steps</h2>");
        html_add_sentences(out, "ol", "steps", &view->next_steps);
        html_add(out, "</div>\n");
    }
    html_add(out, "</header>\n");
}

static void add_deadlock(struct buffer *out, const struct view *view)
{
    if (view->waits.count == 0)
        return;
    html_add(out, "<section><h2>Who waits for whom</h2><div class=\"card deadlock\">");
    html_add_cycle(out, view);
    html_add(out, "<ol>");
    vector_for_each (sentence, &view->cycle)
        html_add(out, "<li>%s</li>", *sentence);
    html_add(out, "</ol></div></section>\n");
}

static void add_pairs(struct buffer *out, const char *heading, const char *class_name,
                      const pair_list *pairs)
{
    if (pairs->count == 0)
        return;
    html_add(out, "<section><h2>%s</h2><dl class=\"card %s\">", heading, class_name);
    html_add_definitions(out, pairs);
    html_add(out, "</dl></section>\n");
}

static void add_stacks(struct buffer *out, const struct view *view)
{
    vector_for_each (stack, &view->stacks) {
        html_add(out, "<section class=\"stack\"><h2>%s</h2><div class=\"card\">", stack->title);
        html_add_stack(out, stack, FOLDS_OPEN);
        html_add(out, "</div></section>\n");
    }
}

static void add_report(struct buffer *out, const struct report *report,
                       const struct output_style *style)
{
    AUTO_VIEW struct view view = view_build_unfolding(report, style->full);
    html_add(out, "<article class=\"report\">\n");
    add_verdict(out, &view);
    add_deadlock(out, &view);
    add_pairs(out, "Processes", "files processes", &view.processes);
    add_pairs(out, "Working on", "files", &view.working_on);
    add_stacks(out, &view);
    if (report->threads.count > 1)
        html_add_thread_tree(out, report, style->full);
    add_pairs(out, "Facts", "facts", &view.facts);
    html_add(out, "</article>\n");
}

const struct output_format html_output = {
    .opening = opening,
    .no_reports = "<header class=\"verdict\"><h1>No incident</h1>"
                  "<p>No crash, hang or thread dump has been reported.</p></header>\n",
    .add_report = add_report,
    .add_survey = html_add_survey,
    .add_problem = html_add_problem,
    .add_survey_end = html_add_survey_end,
};
