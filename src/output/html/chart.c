/*
 * Counts over time, as bars. A drawing is one unit wide for each period and is stretched to its
 * box, so its words stand outside it.
 */
#include "base/text.h"
#include "output/html/parts.h"
#include "output/view/problem_view.h"

enum { HEIGHT = 100, LOWEST_BAR = 4, FEWEST_SLOTS = 12 };

struct bar {
    size_t count, of_new_problems;
};

struct chart {
    const struct survey *survey;
    struct bar *bars; /* one for each period */
    size_t peak;
    size_t undated, strays; /* the reports that are in no bar */
    struct arena arena;
};

static void chart_free(struct chart *chart)
{
    arena_free(&chart->arena);
}
#define AUTO_CHART AUTO(chart_free)

/* Its peak is 0 if there is nothing to draw. */
static struct chart chart_of(const struct survey *survey, const struct problem *problems,
                             size_t count)
{
    struct chart chart = {survey};
    if (survey->period_count < 2)
        return chart;
    chart.bars = arena_array(&chart.arena, survey->period_count, sizeof(struct bar));
    for (size_t i = 0; i < count; i++) {
        vector_for_each (place, &problems[i].places)
            chart.undated += place->time_ms <= 0;
        vector_for_each (period, &problems[i].over_time) {
            if (period->index >= survey->period_count) {
                chart.strays += (size_t)period->count;
                continue;
            }
            struct bar *bar = &chart.bars[period->index];
            bar->count += (size_t)period->count;
            bar->of_new_problems += problems[i].status == STATUS_NEW ? (size_t)period->count : 0;
            chart.peak = MAX(chart.peak, bar->count);
        }
    }
    return chart;
}

static const char *period_start(struct chart *chart, size_t index)
{
    return survey_period_label(&chart->arena, chart->survey, index);
}

static void open_drawing(struct buffer *out, const struct chart *chart, const char *class_name)
{
    html_add(out, "<svg class=\"%s\" viewBox=\"0 0 %zu %d\" preserveAspectRatio=\"none\" ",
             class_name, chart->survey->period_count, HEIGHT);
    html_add(out, "role=\"img\" aria-label=\"Counts over time, at most %s in one period\">",
             text_count(chart->peak, "report").text);
}

/* As path data. Where periods are few, the bars keep their width and stand apart. */
static void add_bar(struct buffer *out, const struct chart *chart, size_t index, size_t count)
{
    if (count == 0)
        return;
    size_t slots = MIN(chart->survey->period_count, (size_t)FEWEST_SLOTS);
    double width = 0.8 * (double)slots / FEWEST_SLOTS;
    html_add(out, "M%g %dv-%zuh%gV%dz", (double)index + (1 - width) / 2, HEIGHT,
             MAX(count * HEIGHT / chart->peak, (size_t)LOWEST_BAR), width, HEIGHT);
}

static void add_bars(struct buffer *out, struct chart *chart)
{
    open_drawing(out, chart, "bars");
    for (size_t i = 0; i < chart->survey->period_count; i++) {
        const struct bar *bar = &chart->bars[i];
        if (bar->count == 0)
            continue;
        html_add(out, "<g><title>%s: %s</title><path d=\"", period_start(chart, i),
                 text_count(bar->count, "report").text);
        add_bar(out, chart, i, bar->count);
        html_add(out, "\"/><path class=\"new\" d=\"");
        add_bar(out, chart, i, bar->of_new_problems);
        html_add(out, "\"/></g>");
    }
    html_add(out, "</svg>\n");
}

static void add_numbers(struct buffer *out, struct chart *chart)
{
    html_add(out, "<details class=\"numbers\"><summary>The numbers</summary><dl>");
    for (size_t i = 0; i < chart->survey->period_count; i++) {
        const struct bar *bar = &chart->bars[i];
        if (bar->count == 0)
            continue;
        html_add(out, "<div><dt>%s</dt><dd>%zu", period_start(chart, i), bar->count);
        if (bar->of_new_problems > 0)
            html_add(out, " (%zu new)", bar->of_new_problems);
        html_add(out, "</dd></div>");
    }
    html_add(out, "</dl></details>");
}

static void add_omissions(struct buffer *out, const struct chart *chart)
{
    if (chart->undated + chart->strays == 0)
        return;
    html_add(out, "<p class=\"omitted\">Not drawn: ");
    if (chart->undated > 0)
        html_add(out, "%s with no time%s", text_count(chart->undated, "report").text,
                 chart->strays > 0 ? ", and " : "");
    if (chart->strays > 0)
        html_add(out, "%s dated more than a year from the rest",
                 text_count(chart->strays, "report").text);
    html_add(out, ".</p>");
}

static void add_figure(struct buffer *out, struct chart *chart, bool with_key)
{
    if (chart->peak == 0)
        return;
    const struct survey *survey = chart->survey;
    html_add(out, "<figure class=\"card chart\"><figcaption>");
    html_add(out, "<span>Reports per %s%s, at most %zu</span>", survey_period_name(survey).text,
             survey->has_baseline ? " with the baseline's" : "", chart->peak);
    if (with_key)
        html_add(out, "<span class=\"key\">of new problems</span>");
    html_add(out, "</figcaption>");
    add_bars(out, chart);
    html_add(out, "<p class=\"axis\"><span>%s</span> <span>%s UTC</span></p>",
             period_start(chart, 0), period_start(chart, survey->period_count - 1));
    add_omissions(out, chart);
    add_numbers(out, chart);
    html_add(out, "</figure>\n");
}

void html_add_survey_chart(struct buffer *out, const struct survey *survey)
{
    AUTO_CHART struct chart chart =
        chart_of(survey, survey->problems.items, survey->problems.count);
    add_figure(out, &chart, survey_count(survey, STATUS_NEW) > 0);
}

void html_add_problem_chart(struct buffer *out, const struct survey *survey,
                            const struct problem *problem)
{
    AUTO_CHART struct chart chart = chart_of(survey, problem, 1);
    add_figure(out, &chart, false);
}

void html_add_sparkline(struct buffer *out, const struct survey *survey,
                        const struct problem *problem)
{
    AUTO_CHART struct chart chart = chart_of(survey, problem, 1);
    if (chart.peak == 0)
        return;
    open_drawing(out, &chart, "sparkline");
    html_add(out, "<path d=\"");
    for (size_t i = 0; i < survey->period_count; i++)
        add_bar(out, &chart, i, chart.bars[i].count);
    html_add(out, "\"/></svg>");
}
