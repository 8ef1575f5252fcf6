/* --format html: one page that needs no network. */
#include "base/clock.h"
#include "output/html/parts.h"
#include "output/view/problem_view.h"

/* page.html with its style sheet and scripts in it. It leaves <main> open, for the file's end to
 * close. */
extern const char _binary_opening_html_start[], _binary_opening_html_end[];

static struct slice opening(void)
{
    return slice_between(_binary_opening_html_start, _binary_opening_html_end);
}

/* A log's time with no zone is a local one, and is not said to be UTC. */
static const char *describe_time(struct arena *arena, const char *time)
{
    int64_t time_ms = 0;
    clock_parse(time, &time_ms);
    const char *label = moment_label(arena, time_ms);
    if (!label || strpbrk(strchr(time, 'T'), "Z+-"))
        return label;
    return arena_slice(arena, slice_head(slice_of(label), strlen(label) - strlen(" UTC")));
}

/* What tells it from another report of the same problem. The subject has a log's line. */
static void add_origin(struct buffer *out, struct arena *arena, const struct report *report)
{
    const char *core = report_is_first_hand(report) ? report->source.path : NULL;
    const char *parts[] = {core, report->host, describe_time(arena, report->time)};
    html_add(out, "<p class=\"origin\">");
    array_for_each (part, parts)
        if (*part)
            html_add(out, "<span>%s</span> ", *part);
    html_add(out, "</p>");
}

static void add_finding(struct buffer *out, const char *name, const char *value)
{
    html_add(out, "<div><dt>%s</dt> <dd>%s</dd></div> ", name, value);
}

static void add_findings(struct buffer *out, const struct diagnosis *diagnosis,
                         const char *confidence)
{
    if (!confidence)
        return;
    html_add(out, "<dl class=\"findings\">");
    if (diagnosis->root_cause != ROOT_CAUSE_NONE)
        add_finding(out, "Root cause", root_cause_name(diagnosis->root_cause));
    add_finding(out, diagnosis->root_cause == ROOT_CAUSE_NONE ? "Cause" : "Symptom",
                cause_name(diagnosis->cause));
    add_finding(out, "Confidence", confidence);
    html_add(out, "</dl>\n");
}

static void add_verdict(struct buffer *out, struct view *view, const struct report *report)
{
    html_add(out, "<header class=\"verdict\"><div class=\"masthead\"><p class=\"subject\">");
    html_add(out, "<span class=\"badge\" data-kind=\"%s\">%s</span> <span>%s</span></p>\n",
             view->badge, view->badge, view->subject);
    add_origin(out, &view->arena, report);
    html_add(out, "</div><h1>%s</h1>\n", view->verdict);
    add_findings(out, &report->diagnosis, view->confidence);
    html_add(out, "<div class=\"answer\">");
    html_add_sentences(out, "ul", "reasons", &view->reasons);
    html_add_next_steps(out, &view->next_steps);
    html_add(out, "</div></header>\n");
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

/* A report that was saved without its job's stacks has only a line for each place. */
static void add_job(struct buffer *out, struct view *view, const struct job_summary *job)
{
    struct tree_view tree = job_tree_build(&view->arena, job);
    if (tree.branches.count > 0)
        html_add_job_tree(out, &tree);
    else
        add_pairs(out, "Processes", "files processes", &view->processes);
}

static void add_report(struct buffer *out, const struct report *report,
                       const struct output_style *style)
{
    AUTO_VIEW struct view view = view_build_unfolding(report, style->full);
    html_add(out, "<article class=\"report\">\n");
    add_verdict(out, &view, report);
    html_add_growth(out, report);
    add_deadlock(out, &view);
    add_job(out, &view, &report->job);
    add_pairs(out, "Working on", "files", &view.working_on);
    add_stacks(out, &view);
    if (report->threads.count > 1) {
        struct tree_view threads = thread_tree_build(&view.arena, report, style->full);
        html_add_thread_tree(out, &threads);
    }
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
