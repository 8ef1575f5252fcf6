#include "pipeline/observe.h"

#include "base/clock.h"
#include "base/debug.h"
#include "base/stage.h"
#include "capture/progress/observation.h"
#include "target/live.h"

enum {
    SAMPLE_COUNT = 8,
    /* On a loaded machine, a running thread gets this long to show what it does with a CPU. */
    STARVED_PATIENCE_MS = 4 * SECOND_MS,
    LIFE_CHECK_MS = 50,
};

struct watcher {
    struct observation *observation;
    struct target *target;
    const struct holder *holder;
};

void observe_load_threads(struct target *target, const held_threads *threads)
{
    live_begin_snapshot(target);
    vector_for_each (thread, threads)
        live_add_thread(target, thread->id, thread->stopped ? &thread->registers : NULL,
                        thread->extra);
}

static void take_sample(const held_threads *threads, void *context)
{
    struct watcher *watcher = context;
    observe_load_threads(watcher->target, threads);
    observation_sample(watcher->observation);
}

static void take_last_look(const held_threads *threads, void *context)
{
    struct watcher *watcher = context;
    observe_load_threads(watcher->target, threads);
    observation_revisit(watcher->observation);
}

static void look_at(struct watcher *watcher, const number_list *ids, hold_inspector *inspect)
{
    struct stop_request request = {.count = MIN(ids->count, STOP_CHOICE_LIMIT)};
    for (size_t i = 0; i < request.count; i++)
        request.chosen[i] = ids->items[i];
    if (watcher->holder && request.count > 0)
        hold_while(watcher->holder, &request, inspect, watcher, NULL);
}

/* Returns false if the process ends meanwhile. */
static bool pause_until(const struct watcher *watcher, int64_t deadline)
{
    for (int left; (left = clock_ms_until(deadline)) > 0;) {
        clock_sleep_ms(MIN(left, LIFE_CHECK_MS));
        if (!proc_live_thread(watcher->target->pid))
            return false;
    }
    return true;
}

static bool sample(struct watcher *watcher, int64_t duration_ms)
{
    number_list busy = observation_list_busy(watcher->observation);
    int64_t start = clock_monotonic_ms();
    for (int i = 1; i <= SAMPLE_COUNT; i++) {
        if (!pause_until(watcher, start + duration_ms * i / SAMPLE_COUNT))
            return false;
        look_at(watcher, &busy, take_sample);
    }
    while (watcher->holder && busy.count > 0 && clock_ms_until(start + STARVED_PATIENCE_MS) > 0 &&
           observation_is_starved(watcher->observation)) {
        debug("progress", "watching on: a running thread has had too little of a CPU");
        if (!pause_until(watcher, clock_monotonic_ms() + USUAL_OBSERVATION_MS / 2))
            return false;
        look_at(watcher, &busy, take_sample);
    }
    return true;
}

void observe(struct capture *capture, struct target *target, const struct holder *holder,
             int64_t duration_ms)
{
    stage_enter("observe");
    struct watcher watcher = {observation_begin(capture), target, holder};
    bool alive = sample(&watcher, duration_ms);
    observation_count(watcher.observation);
    if (alive && holder && observation_has_tasks(watcher.observation)) {
        hold_while(holder, &(struct stop_request){0}, take_last_look, &watcher, NULL);
    } else if (alive) {
        number_list restless = observation_list_restless(watcher.observation);
        look_at(&watcher, &restless, take_last_look);
    }
    observation_end(watcher.observation);
}
