/* A problem's story: its example, its counts over time, and the way to each of its reports. */
#include "base/map.h"
#include "names/labels.h"
#include "output/html/parts.h"
#include "output/view/problem_view.h"

#include <inttypes.h>

enum { MOST_ITEMS_UNFOLDED = 5 };

static void add_example(struct buffer *out, struct view *view, const struct report *example,
                        bool everything)
{
    html_add(out, "<div class=\"answer\">");
    html_add_sentences(out, "ul", "reasons", &view->reasons);
    if (everything)
        html_add_next_steps(out, &example->diagnosis.next_steps);
    html_add(out, "</div>");
    if (view->processes.count > 0) {
        html_add(out, "<dl class=\"card files processes\">");
        html_add_definitions(out, &view->processes);
        html_add(out, "</dl>");
    }
    for (size_t i = 0; i < view->stacks.count; i++) {
        if (view->stacks.items[i].rows.count == 0)
            continue;
        html_add(out, "<div class=\"card\">");
        if (view->stacks.count > 1)
            html_add(out, "<p class=\"locks\">%s</p>",
                     label_thread(&view->arena, example, &example->threads.items[i]));
        html_add_stack(out, &view->stacks.items[i], everything ? FOLDS_OPEN : FOLDS_STAY_SHUT);
        html_add(out, "</div>");
    }
}

static void open_list(struct buffer *out, const char *name, const char *noun, size_t count)
{
    html_add(out, "<dt>%s</dt><dd>", name);
    if (count > MOST_ITEMS_UNFOLDED)
        html_add(out, "<details><summary>%s</summary>", text_count(count, noun).text);
    html_add(out, "<ul class=\"listing %ss\">", noun);
}

static void close_list(struct buffer *out, size_t count)
{
    html_add(out, count > MOST_ITEMS_UNFOLDED ? "</ul></details></dd>\n" : "</ul></dd>\n");
}

static void add_place(struct buffer *out, const struct report_place *place)
{
    AUTO_ARENA struct arena arena = {0};
    const char *details[] = {place->host,
                             place->pid ? arena_format(&arena, "pid %" PRId64, place->pid) : NULL,
                             moment_label(&arena, place->time_ms)};
    html_add(out, "<li>%s", place->path);
    if (place->line > 0)
        html_add(out, ":%zu", (size_t)place->line);
    html_add(out, " <span>");
    const char *separator = "";
    array_for_each (detail, details)
        if (*detail)
            html_add(out, "%s%s", EXCHANGE(separator, ", "), *detail);
    html_add(out, "</span></li>\n");
}

/* A job counts as one report, and has a file for each of its hosts or processes. */
static void add_other_files(struct buffer *out, const struct problem *problem)
{
    AUTO_MAP struct map listed = {0};
    AUTO_VECTOR string_list others = {0};
    vector_for_each (place, &problem->places)
        map_insert_text(&listed, slice_of(place->path), NULL);
    vector_for_each (path, &problem->sources)
        if (!map_find_text(&listed, slice_of(*path)))
            vector_append(NULL, &others, *path);
    if (others.count == 0)
        return;
    open_list(out, "Rest of the job", "file", others.count);
    vector_for_each (path, &others)
        html_add(out, "<li>%s</li>\n", *path);
    close_list(out, others.count);
}

static void add_reports(struct buffer *out, const struct problem *problem)
{
    if (problem->places.count == 0)
        return;
    open_list(out, "Reports", "report", problem->places.count);
    vector_for_each (place, &problem->places)
        add_place(out, place);
    close_list(out, problem->places.count);
    add_other_files(out, problem);
}

/* The first is the id of the whole problem. */
static void add_fingerprints(struct buffer *out, const struct problem *problem)
{
    open_list(out, "Fingerprints", "fingerprint", problem->variants.count);
    vector_for_each (variant, &problem->variants) {
        if (variant == problem->variants.items)
            html_add(out, "<li>");
        else
            html_add(out, "<li id=\"problem-%s\">", variant->fingerprint);
        html_add(out, "<a href=\"#problem-%s\">%s</a> <span>%s: %s</span></li>\n",
                 variant->fingerprint, variant->fingerprint,
                 text_count(variant->count, "report").text, variant->title);
    }
    close_list(out, problem->variants.count);
}

/* The view's facts, but for those that the problem's line has, or that get links and lists here. */
static void add_facts(struct buffer *out, struct view *view, const struct problem *problem)
{
    bool has_variants = problem->variants.count > 1;
    html_add(out, "<dl class=\"facts\">");
    if (problem->related.count > 0) {
        html_add(out, "<dt>Related</dt><dd class=\"related\">");
        vector_for_each (relation, &problem->related)
            html_add(out, "<p><a href=\"#problem-%s\">%s</a> (%s)</p>", relation->fingerprint,
                     relation->title, relation->reason);
        html_add(out, "</dd>");
    }
    pair_list others = {0};
    vector_for_each (fact, &view->facts)
        if (!string_is_any(fact->name, "Related", "Occurs", "Root cause", "Files") &&
            !(has_variants && string_equals(fact->name, "Fingerprint")))
            vector_append(&view->arena, &others, *fact);
    html_add_definitions(out, &others);
    if (has_variants)
        add_fingerprints(out, problem);
    add_reports(out, problem);
    html_add(out, "</dl>");
}

static void add_keyword(struct buffer *out, struct map *added, const char *keyword)
{
    bool is_new = false;
    if (keyword)
        map_insert_text(added, slice_of(keyword), &is_new);
    if (is_new)
        html_add(out, "%s\n", keyword);
}

/* For the search, a line for each name on the stacks, whether or not the story has room for it. */
static void add_keywords(struct buffer *out, const struct problem *problem,
                         const struct report *example)
{
    AUTO_MAP struct map added = {0};
    html_add(out, "<p class=\"keywords\" hidden>");
    vector_for_each (thread, &example->threads) {
        vector_for_each (frame, &thread->frames) {
            add_keyword(out, &added, frame->function);
            add_keyword(out, &added, path_basename(frame->file));
            add_keyword(out, &added, path_basename(frame->module));
        }
    }
    vector_for_each (variant, &problem->variants)
        vector_for_each (name, &variant->signature)
            add_keyword(out, &added, *name);
    html_add(out, "</p>");
}

void html_add_story(struct buffer *out, const struct survey *survey, const struct problem *problem,
                    bool everything, bool full)
{
    AUTO_REPORT struct report *example = problem_example(problem);
    AUTO_VIEW struct view view = problem_view_build(problem, example, full);
    if (example)
        add_example(out, &view, example, everything);
    if (everything)
        html_add_problem_chart(out, survey, problem);
    add_facts(out, &view, problem);
    if (example)
        add_keywords(out, problem, example);
}
