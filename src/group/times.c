/* When each problem was first and last seen, and its counts over time, with a baseline's too. */
#include "base/clock.h"
#include "group/fleet.h"

enum { MOST_PERIODS = 60 };
#define YEAR_MS (365 * DAY_MS)

/* So many reports at a time. One with a count of 0 only shows that the problem was seen then. */
struct sighting {
    int64_t time_ms, count;
};
typedef VECTOR(struct sighting) sighting_list;

struct span {
    int64_t first_ms, last_ms;
};

/* Of those by a clock that was set; 0 if there is none. */
static int64_t earliest_of(const sighting_list *sightings)
{
    int64_t earliest_ms = 0;
    vector_for_each (sighting, sightings)
        if (sighting->time_ms >= YEAR_MS && (earliest_ms == 0 || sighting->time_ms < earliest_ms))
            earliest_ms = sighting->time_ms;
    return earliest_ms;
}

static int64_t time_or_zero(const char *text)
{
    int64_t time_ms;
    return clock_parse(text, &time_ms) ? time_ms : 0;
}

static void add_sighting(struct arena *arena, sighting_list *sightings, int64_t time_ms,
                         int64_t count)
{
    if (time_ms > 0 && count >= 0 && count <= INT32_MAX)
        vector_append(arena, sightings, ((struct sighting){time_ms, count}));
}

/*
 * A period that may reach past `fresh_ms`, the problem's first report in this run, is left out: the
 * run may have read the same reports again.
 */
static void add_history(struct arena *arena, sighting_list *sightings,
                        const struct problem *earlier, int64_t fresh_ms)
{
    int64_t first_ms = time_or_zero(earlier->first_seen);
    int64_t last_ms = time_or_zero(earlier->last_seen);
    add_sighting(arena, sightings, first_ms, 0);
    add_sighting(arena, sightings, last_ms, 0);
    vector_for_each (period, &earlier->over_time) {
        bool is_last = period == vector_last(&earlier->over_time);
        int64_t end_ms = is_last ? last_ms + 1 : time_or_zero(period[1].start);
        if (fresh_ms == 0 || end_ms <= fresh_ms)
            add_sighting(arena, sightings, MAX(time_or_zero(period->start), first_ms),
                         period->count);
    }
}

/* One list for each problem. */
static sighting_list *gather(struct arena *arena, const struct survey *survey,
                             const struct fleet *fleet)
{
    sighting_list *lists = arena_array(arena, survey->problems.count, sizeof *lists);
    vector_for_each (occurrence, &fleet->occurrences)
        add_sighting(arena, &lists[occurrence->variant->problem], occurrence->place.time_ms, 1);
    for (size_t i = 0; i < survey->problems.count; i++) {
        int64_t fresh_ms = earliest_of(&lists[i]);
        vector_for_each (earlier, &survey->problems.items[i].ancestors)
            add_history(arena, &lists[i], *earlier, fresh_ms);
    }
    return lists;
}

static int compare_sightings(const void *left, const void *right)
{
    const struct sighting *a = left;
    const struct sighting *b = right;
    return COMPARE(a->time_ms, b->time_ms);
}

/*
 * A clock that was never set says 1970, and would squeeze all else into one period. So the span
 * grows from the middle time of those that can be true, and stops at a gap that is longer than
 * both a year and itself.
 */
static struct span span_without_strays(const sighting_list *sorted)
{
    const struct sighting *times = sorted->items;
    size_t unset = 0;
    while (unset + 1 < sorted->count && times[unset].time_ms < YEAR_MS)
        unset++;
    size_t first = (unset + sorted->count) / 2;
    size_t last = first;
    for (;;) {
        int64_t reach = MAX(times[last].time_ms - times[first].time_ms, YEAR_MS);
        if (first > 0 && times[first].time_ms - times[first - 1].time_ms <= reach)
            first--;
        else if (last + 1 < sorted->count && times[last + 1].time_ms - times[last].time_ms <= reach)
            last++;
        else
            return (struct span){times[first].time_ms, times[last].time_ms};
    }
}

static void choose_periods(struct survey *survey, struct span span)
{
    static const int64_t lengths[] = {
        MINUTE_MS, (int64_t)10 * MINUTE_MS, HOUR_MS, (int64_t)6 * HOUR_MS, DAY_MS, 7 * DAY_MS};
    size_t step = 0;
    do {
        survey->period_ms = step < COUNT_OF(lengths) ? lengths[step++] : 4 * survey->period_ms;
        survey->start_ms = span.first_ms - span.first_ms % survey->period_ms;
        survey->period_count = (size_t)((span.last_ms - survey->start_ms) / survey->period_ms) + 1;
    } while (survey->period_count > MOST_PERIODS);
}

static void count_over_time(struct survey *survey, struct problem *problem,
                            sighting_list *sightings)
{
    if (sightings->count == 0)
        return;
    vector_sort(sightings, compare_sightings);
    problem->first_seen = clock_format(&survey->arena, sightings->items[0].time_ms);
    problem->last_seen = clock_format(&survey->arena, vector_last(sightings)->time_ms);

    int64_t previous_ms = -1;
    vector_for_each (sighting, sightings) {
        if (sighting->count == 0)
            continue;
        int64_t start_ms = sighting->time_ms - sighting->time_ms % survey->period_ms;
        if (EXCHANGE(previous_ms, start_ms) != start_ms) {
            int64_t index = (start_ms - survey->start_ms) / survey->period_ms;
            *vector_push(&survey->arena, &problem->over_time) = (struct period){
                clock_format(&survey->arena, start_ms), 0, index < 0 ? SIZE_MAX : (size_t)index};
        }
        vector_last(&problem->over_time)->count += sighting->count;
    }
}

void survey_find_times(struct survey *survey, const struct fleet *fleet)
{
    AUTO_ARENA struct arena arena = {0};
    sighting_list *lists = gather(&arena, survey, fleet);
    AUTO_VECTOR sighting_list all = {0};
    for (size_t i = 0; i < survey->problems.count; i++)
        vector_for_each (sighting, &lists[i])
            vector_append(NULL, &all, *sighting);
    if (all.count == 0)
        return;
    vector_sort(&all, compare_sightings);
    choose_periods(survey, span_without_strays(&all));
    for (size_t i = 0; i < survey->problems.count; i++)
        count_over_time(survey, &survey->problems.items[i], &lists[i]);
}
