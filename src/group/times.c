/* When each problem was first and last seen, and its counts over time, with a baseline's too. */
#include "base/clock.h"
#include "group/fleet.h"

enum { MOST_PERIODS = 60 };

/* So many reports at a time. One with a count of 0 only shows that the problem was seen then. */
struct sighting {
    int64_t time_ms, count;
};
typedef VECTOR(struct sighting) sighting_list;

struct span {
    int64_t first_ms, last_ms; /* both 0 if no time is known */
};

static struct span widen(struct span span, const sighting_list *sightings)
{
    vector_for_each (sighting, sightings) {
        span.first_ms = span.first_ms ? MIN(span.first_ms, sighting->time_ms) : sighting->time_ms;
        span.last_ms = MAX(span.last_ms, sighting->time_ms);
    }
    return span;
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
        add_sighting(arena, &lists[occurrence->variant->problem], occurrence->time_ms, 1);
    for (size_t i = 0; i < survey->problems.count; i++) {
        struct span fresh = widen((struct span){0}, &lists[i]);
        vector_for_each (earlier, &survey->problems.items[i].ancestors)
            add_history(arena, &lists[i], *earlier, fresh.first_ms);
    }
    return lists;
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
                            const sighting_list *sightings, const char *const *starts)
{
    struct span span = widen((struct span){0}, sightings);
    if (span.first_ms == 0)
        return;
    problem->first_seen = clock_format(&survey->arena, span.first_ms);
    problem->last_seen = clock_format(&survey->arena, span.last_ms);

    int64_t counts[MOST_PERIODS] = {0};
    vector_for_each (sighting, sightings)
        counts[(sighting->time_ms - survey->start_ms) / survey->period_ms] += sighting->count;
    for (size_t i = 0; i < survey->period_count; i++)
        if (counts[i] > 0)
            *vector_push(&survey->arena, &problem->over_time) =
                (struct period){starts[i], counts[i], i};
}

void survey_find_times(struct survey *survey, const struct fleet *fleet)
{
    AUTO_ARENA struct arena arena = {0};
    const sighting_list *lists = gather(&arena, survey, fleet);
    struct span span = {0};
    for (size_t i = 0; i < survey->problems.count; i++)
        span = widen(span, &lists[i]);
    if (span.first_ms == 0)
        return;
    choose_periods(survey, span);

    const char *starts[MOST_PERIODS];
    for (size_t i = 0; i < survey->period_count; i++)
        starts[i] = clock_format(&survey->arena, survey->start_ms + (int64_t)i * survey->period_ms);
    for (size_t i = 0; i < survey->problems.count; i++)
        count_over_time(survey, &survey->problems.items[i], &lists[i], starts);
}
