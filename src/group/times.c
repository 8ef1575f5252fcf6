/* When each problem was first and last seen, and its counts over time. */
#include "base/clock.h"
#include "group/fleet.h"

enum { MOST_PERIODS = 60 };

static void choose_periods(struct survey *survey, int64_t first, int64_t last)
{
    static const int64_t lengths[] = {
        MINUTE_MS, (int64_t)10 * MINUTE_MS, HOUR_MS, (int64_t)6 * HOUR_MS, DAY_MS, 7 * DAY_MS};
    size_t step = 0;
    do {
        survey->period_ms = step < COUNT_OF(lengths) ? lengths[step++] : 4 * survey->period_ms;
        survey->start_ms = first - first % survey->period_ms;
        survey->period_count = (size_t)((last - survey->start_ms) / survey->period_ms) + 1;
    } while (survey->period_count > MOST_PERIODS);
}

/* The earliest and the latest of the times that are known; both 0 if none is. */
static void find_span(const struct occurrence *occurrences, size_t count, int64_t *first,
                      int64_t *last)
{
    *first = *last = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t time = occurrences[i].time_ms;
        if (time > 0 && (*first == 0 || time < *first))
            *first = time;
        *last = MAX(*last, time);
    }
}

static void count_over_time(struct survey *survey, struct problem *problem,
                            const struct occurrence *occurrences, const char *const *starts)
{
    int64_t first;
    int64_t last;
    find_span(occurrences, problem->count.value, &first, &last);
    if (first == 0)
        return;
    problem->first_seen = clock_format(&survey->arena, first);
    problem->last_seen = clock_format(&survey->arena, last);

    int64_t counts[MOST_PERIODS] = {0};
    for (size_t i = 0; i < problem->count.value; i++)
        if (occurrences[i].time_ms > 0)
            counts[(occurrences[i].time_ms - survey->start_ms) / survey->period_ms]++;
    for (size_t i = 0; i < survey->period_count; i++)
        if (counts[i] > 0)
            *vector_push(&survey->arena, &problem->over_time) =
                (struct period){starts[i], counts[i], i};
}

void survey_find_times(struct survey *survey, const struct fleet *fleet)
{
    const struct occurrence *occurrences = fleet->occurrences.items;
    int64_t first;
    int64_t last;
    find_span(occurrences, fleet->occurrences.count, &first, &last);
    if (first == 0)
        return;
    choose_periods(survey, first, last);

    const char *starts[MOST_PERIODS];
    for (size_t i = 0; i < survey->period_count; i++)
        starts[i] = clock_format(&survey->arena, survey->start_ms + (int64_t)i * survey->period_ms);
    vector_for_each (problem, &survey->problems) {
        count_over_time(survey, problem, occurrences, starts);
        occurrences += problem->count.value;
    }
}
