/*
 * A survey as a table. Each problem is a <tbody> of two rows: its line, and its story, which shows
 * when its link is followed. survey.js sorts, searches and pages by the data- attributes.
 */
#include "output/html/parts.h"
#include "output/view/problem_view.h"

/* Later problems go without their folded frames and their large chart, unless they are new. */
enum { PROBLEMS_WITH_EVERYTHING = 200 };
enum { MOST_CALLERS = 3, DATE_LENGTH = sizeof "2024-05-01" - 1 };

static const struct column {
    const char *key, *title;
} columns[] = {
    {"count", "Reports"},    {"title", "Problem"},  {"trend", "Over time"},
    {"first", "First seen"}, {"last", "Last seen"}, {"status", "Status"},
};

static bool column_is_shown(const struct survey *survey, const char *key)
{
    if (string_equals(key, "status"))
        return survey->has_baseline;
    if (string_equals(key, "trend"))
        return survey->period_count > 1;
    return !string_is_any(key, "first", "last") || survey->period_count > 0;
}

static void add_controls(struct buffer *out, const struct survey *survey)
{
    html_add(out, "<div class=\"controls\" role=\"search\" hidden>"
                  "<input type=\"search\" aria-label=\"Search\" autocomplete=\"off\" "
                  "placeholder=\"Search titles, functions, files, hosts\">");
    if (survey->has_baseline) {
        html_add(out, "<select aria-label=\"Status\" autocomplete=\"off\">"
                      "<option value=\"\">Any status</option>");
        for (enum problem_status status = STATUS_NEW; status <= STATUS_NO_FINDING; status++)
            html_add(out, "<option value=\"%d\">%s (%zu)</option>", status,
                     problem_status_label(status), survey_count(survey, status));
        html_add(out, "</select>");
    }
    html_add(out, "<output></output></div>\n");
}

void html_add_survey(struct buffer *out, const struct survey *survey,
                     UNUSED const struct output_style *style)
{
    AUTO_ARENA struct arena arena = {0};
    html_add(out, "<article class=\"survey\"><h1>%s</h1>\n", survey_headline(&arena, survey));
    html_add_survey_chart(out, survey);
    add_controls(out, survey);
    html_add(out, "<table class=\"card problems\" aria-label=\"Problems\"><thead><tr>");
    array_for_each (column, columns)
        if (column_is_shown(survey, column->key))
            html_add(out, "<th scope=\"col\" class=\"%s\">%s</th>", column->key, column->title);
    html_add(out, "</tr></thead>\n");
}

/* Many problems may have one title, such as a crash in a dispatcher. Addresses would say nothing.
 */
static void add_callers(struct buffer *out, const string_list *signature)
{
    size_t shown = 0;
    for (size_t i = 1; i < signature->count && shown < MOST_CALLERS; i++)
        if (!strchr(signature->items[i], '+'))
            html_add(out, shown++ ? " ← %s" : " <code class=\"callers\">from %s",
                     signature->items[i]);
    if (shown > 0)
        html_add(out, "</code>");
}

static void add_title(struct buffer *out, struct arena *arena, const struct problem *problem)
{
    html_add(out, "<th scope=\"row\" class=\"title\"><a href=\"#problem-%s\">%s</a><p>",
             problem->fingerprint, problem->title ?: problem->fingerprint);
    if (!string_equals(problem->cause, cause_name(CAUSE_UNKNOWN)))
        html_add(out, "<span>%s</span>", problem->cause);
    if (problem->root_cause)
        html_add(out, " <span class=\"chip root-cause\">root cause: %s</span>",
                 problem->root_cause);
    vector_for_each (trait, &problem->shared)
        html_add(out, " <span class=\"chip\">%s</span>", shared_trait_phrase(arena, trait));
    add_callers(out, &problem->signature);
    html_add(out, "</p></th>");
}

static void add_date(struct buffer *out, struct arena *arena, const char *key, const char *time)
{
    const char *label = survey_time_label(arena, time);
    html_add(out, "<td class=\"%s\">%s<small>%s</small></td>", key,
             arena_slice(arena, slice_head(slice_of(label), DATE_LENGTH)),
             slice_from(slice_of(label), DATE_LENGTH).data);
}

static void add_line(struct buffer *out, struct arena *arena, const struct survey *survey,
                     const struct problem *problem)
{
    html_add(out, "<tr class=\"line\"><td class=\"count\">%zu</td>", (size_t)problem->count.value);
    add_title(out, arena, problem);
    if (column_is_shown(survey, "trend")) {
        html_add(out, "<td class=\"trend\">");
        html_add_sparkline(out, survey, problem);
        html_add(out, "</td>");
    }
    if (column_is_shown(survey, "first")) {
        add_date(out, arena, "first", problem->first_seen);
        add_date(out, arena, "last", problem->last_seen);
    }
    if (column_is_shown(survey, "status"))
        html_add(out, "<td class=\"status\"><span class=\"badge\" data-kind=\"%s\">%s</span></td>",
                 problem_status_name(problem->status), problem_status_label(problem->status));
    html_add(out, "</tr>\n");
}

/* A link that was made to a problem of the baseline goes on working. */
static void add_aliases(struct buffer *out, const struct problem *problem)
{
    html_add(out, " data-aliases=\"");
    vector_for_each (earlier, &problem->ancestors) {
        html_add(out, "%s ", (*earlier)->fingerprint);
        vector_for_each (fingerprint, &(*earlier)->fingerprints)
            html_add(out, "%s ", *fingerprint);
    }
    html_add(out, "\"");
}

void html_add_problem(struct buffer *out, const struct survey *survey,
                      const struct problem *problem, const struct output_style *style)
{
    AUTO_ARENA struct arena arena = {0};
    bool everything = problem_is_detailed(survey, problem, style->full) ||
                      problem - survey->problems.items < PROBLEMS_WITH_EVERYTHING;
    size_t width = 0;
    array_for_each (column, columns)
        width += column_is_shown(survey, column->key);

    html_add(out,
             "<tbody id=\"problem-%s\" data-count=\"%zu\" data-first=\"%s\" data-last=\"%s\" "
             "data-status=\"%d\"",
             problem->fingerprint, (size_t)problem->count.value, problem->first_seen,
             problem->last_seen, problem->status);
    add_aliases(out, problem);
    html_add(out, ">");
    add_line(out, &arena, survey, problem);
    html_add(out, "<tr class=\"story\"><td colspan=\"%zu\">", width);
    html_add_story(out, survey, problem, everything, style->full);
    html_add(out, "</td></tr></tbody>\n");
}

void html_add_survey_end(struct buffer *out, UNUSED const struct survey *survey,
                         UNUSED const struct output_style *style)
{
    html_add(out, "</table><button class=\"more\" hidden>Show more</button></article>\n");
}
