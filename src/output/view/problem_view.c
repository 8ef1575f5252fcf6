#include "output/view/problem_view.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    PROBLEMS_DETAILED = 20,
    ROWS_SHOWN = 5,
    STACKS_SHOWN = 2,
    MINUTES_LENGTH = sizeof "2024-05-01T12:00" - 1
};

const char *survey_headline(struct arena *arena, const struct survey *survey)
{
    size_t gone = survey_count(survey, STATUS_GONE);
    AUTO_BUFFER struct buffer text = {0};
    buffer_format(
        &text, "%s in %s from %s", text_count(survey->problems.count - gone, "problem").text,
        text_count(survey->reports, "report").text, text_count(survey->files, "file").text);
    if (survey->has_baseline)
        buffer_format(&text, ": %zu new, %zu still there, %zu gone",
                      survey_count(survey, STATUS_NEW), survey_count(survey, STATUS_STILL_THERE),
                      gone);
    size_t uneventful = survey_count(survey, STATUS_NO_FINDING);
    if (uneventful > 0)
        buffer_format(&text, ", %zu with no finding", uneventful);
    if (survey->unreadable > 0)
        buffer_format(&text, "; %s could not be read", text_count(survey->unreadable, "file").text);
    return arena_slice(arena, buffer_slice(&text));
}

bool problem_is_detailed(const struct survey *survey, const struct problem *problem, bool full)
{
    return full || problem->status == STATUS_NEW ||
           (problem->status != STATUS_GONE && problem < survey->problems.items + PROBLEMS_DETAILED);
}

const char *moment_label(struct arena *arena, int64_t time_ms)
{
    if (time_ms <= 0)
        return NULL;
    const char *time = clock_format(arena, time_ms);
    return arena_format(arena, "%s:%02d UTC", survey_time_label(arena, time),
                        (int)(time_ms % MINUTE_MS / SECOND_MS));
}

const char *survey_time_label(struct arena *arena, const char *time)
{
    char *minutes = arena_slice(arena, slice_head(slice_of(time), MINUTES_LENGTH));
    char *separator = strchr(minutes, 'T');
    if (separator)
        *separator = ' ';
    return minutes;
}

const char *survey_period_label(struct arena *arena, const struct survey *survey, size_t index)
{
    const char *time = clock_format(arena, survey->start_ms + (int64_t)index * survey->period_ms);
    return survey->period_ms < DAY_MS ? survey_time_label(arena, time)
                                      : arena_slice(arena, slice_before(slice_of(time), "T"));
}

struct phrase survey_period_name(const struct survey *survey)
{
    int64_t length = survey->period_ms;
    int64_t unit = length >= DAY_MS ? DAY_MS : length >= HOUR_MS ? HOUR_MS : MINUTE_MS;
    const char *noun = unit == DAY_MS ? "day" : unit == HOUR_MS ? "hour" : "minute";
    struct phrase name = text_count((uint64_t)(length / unit), noun);
    if (length == unit)
        snprintf(name.text, sizeof name.text, "%s", noun);
    return name;
}

const char *problem_status_label(enum problem_status status)
{
    if (status == STATUS_NO_FINDING)
        return "no finding";
    return status == STATUS_STILL_THERE ? "still there" : problem_status_name(status);
}

static void add_times(struct view *view, const struct problem *problem)
{
    const char *first = survey_time_label(&view->arena, problem->first_seen);
    const char *last = survey_time_label(&view->arena, problem->last_seen);
    if (!string_equals(first, last))
        view_add_fact(view, "Seen", "from %s to %s UTC", first, last);
    else if (*first)
        view_add_fact(view, "Seen", "%s UTC", first);
}

static void add_example(struct view *view, const struct problem *problem,
                        const struct report *example, bool full)
{
    vector_for_each (thread, &example->threads) {
        struct folding folding = {
            .none = full, .keep_handler = report_is_snapshot(example), .most_rows = ROWS_SHOWN};
        if (full || view->stacks.count < STACKS_SHOWN)
            vector_push(&view->arena, &view->stacks)->rows =
                stack_rows_build(&view->arena, &thread->frames, folding);
    }
    view_add_job(view, example, full);
    if (example->diagnosis.summary)
        vector_append(&view->arena, &view->reasons, example->diagnosis.summary);
    if (example->source.path && example->source.line)
        view_add_fact(view, "Example", "%s:%" PRId64, example->source.path, example->source.line);
    else
        view_add_fact(view, "Example", "%s", example->source.path ?: problem->sources.items[0]);
}

struct view problem_view_build(const struct problem *problem, const struct report *example,
                               bool full)
{
    static const char *const badges[] = {[STATUS_NEW] = "NEW",
                                         [STATUS_STILL_THERE] = "STILL THERE",
                                         [STATUS_GONE] = "GONE",
                                         [STATUS_NO_FINDING] = "NO FINDING"};
    struct view view = {.badge = badges[problem->status], .verdict = problem->title};
    view.subject = arena_string(&view.arena, text_count(problem->count.value, "report").text);
    if (problem->root_cause)
        view_add_fact(&view, "Root cause", "%s", problem->root_cause);
    vector_for_each (trait, &problem->shared)
        view_add_fact(&view, "Occurs", "%s", shared_trait_phrase(&view.arena, trait));
    add_times(&view, problem);
    if (problem->baseline_count > 0)
        view_add_fact(&view, "Baseline", "%s",
                      text_count((uint64_t)problem->baseline_count, "report").text);
    vector_for_each (relation, &problem->related)
        view_add_fact(&view, "Related", "%s (%s)", relation->title, relation->reason);
    if (example)
        add_example(&view, problem, example, full);
    for (size_t i = 0; full && i < problem->sources.count; i++)
        view_add_fact(&view, "Files", "%s", problem->sources.items[i]);
    view_add_fact(&view, "Fingerprint", "%s", problem->fingerprint);
    return view;
}
