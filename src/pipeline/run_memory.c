#include "pipeline/run_memory.h"

#include "base/clock.h"
#include "base/debug.h"
#include "base/text.h"
#include "pipeline/gathering.h"

/* Twice what one thread can touch, so that the room at most halves between two looks. */
#define FASTEST_BYTES_PER_MS (4 * MIB)
/* What a snapshot of a large program may need, and the least in which a worker is started. */
#define AMPLE_ROOM (48 * MIB)
#define LEAST_ROOM (3 * MIB)
#define RIPPLE (256 * KIB)

enum {
    SOONEST_LOOK_GROWING_MS = 2,
    SOONEST_LOOK_YOUNG_MS = 25,
    SOONEST_LOOK_OLD_MS = 100,
    LATEST_LOOK_MS = 2 * SECOND_MS,
    SOONEST_AIM_MS = 5,
    MOST_PATIENCE_MS = MINUTE_MS,
    URGENT_BELOW_MS = 10 * SECOND_MS,
    SHORTEST_TERM_MS = 2 * SECOND_MS,
    LAST_GRACE_MS = MINUTE_MS,
    FIRST_REST_MS = MINUTE_MS,
    AFTERMATH_MS = 3 * SECOND_MS,
};

struct memory_watch memory_watch_open(const struct publisher *publisher)
{
    return (struct memory_watch){
        .settings = publisher->settings,
        .started_at = clock_monotonic_ms(),
        .rest_ms = FIRST_REST_MS,
        .warning = warning_open(publisher),
        .snapshot = gathering_open(),
    };
}

static uint64_t first_line(uint64_t limit)
{
    return MAX(limit / 10, MIN(limit / 3, AMPLE_ROOM));
}

/* A command is often moved to its group just after it starts, and seldom later. */
static void aim(struct memory_watch *watch, pid_t pid, int64_t now)
{
    uint64_t limit = watch->gauge.limit;
    gauge_aim(&watch->gauge, pid);
    watch->aim_due = now + MIN(MAX((now - watch->started_at) / 2, SOONEST_AIM_MS), LATEST_LOOK_MS);
    if (watch->gauge.limit == limit)
        return;
    debug("memory", "the limit is %s",
          watch->gauge.limit ? text_size(watch->gauge.limit).text : "gone");
    memory_watch_lapse(watch);
    history_free(&watch->history);
    watch->oom_kills = cgroup_oom_kills(watch->gauge.own).value;
    watch->aftermath_over = 0;
    watch->line = first_line(watch->gauge.limit);
}

/* Returns whether one stood. */
static bool end_forecast(struct memory_watch *watch)
{
    if (!EXCHANGE(watch->forecast.lapses_at, 0))
        return false;
    watch->forecast.came_true =
        cgroup_oom_kills(watch->gauge.own).value > watch->forecast.oom_kills;
    return true;
}

void memory_watch_lapse(struct memory_watch *watch)
{
    if (end_forecast(watch))
        warning_withdraw(watch->warning);
}

/*
 * It stands for as long as the room shrinks by a good part in each term. At the very end a program
 * may crawl, as the kernel takes its code from it, and there would be no room for another forecast.
 */
static void review_forecast(struct memory_watch *watch, struct reading reading, int64_t now)
{
    if (!watch->forecast.lapses_at)
        return;
    int64_t grace_ms = reading.room < 3 * LEAST_ROOM ? LAST_GRACE_MS : 0;
    if (reading.used >= watch->forecast.used + MAX(reading.room / 8, RIPPLE)) {
        watch->forecast.used = reading.used;
        watch->forecast.lapses_at = now + watch->forecast.term_ms;
    } else if (now >= watch->forecast.lapses_at + grace_ms ||
               reading.room > 2 * first_line(watch->gauge.limit)) {
        debug("memory", "the group has stopped growing, with %s left",
              text_size(reading.room).text);
        memory_watch_lapse(watch);
    }
}

/* A program that comes near its limit again and again is left alone for ever longer. */
static void review_line(struct memory_watch *watch, struct reading reading, int64_t now)
{
    uint64_t first = first_line(watch->gauge.limit);
    if (watch->line < first && reading.room > first && now >= watch->rest_over) {
        watch->line = first;
        watch->rest_ms *= 2;
    }
}

/* A kill is over once the group has room again. One of many processes may never give it that. */
static bool is_in_aftermath(struct memory_watch *watch, const struct moment *moment, uint64_t kills)
{
    if (kills == watch->oom_kills)
        return false;
    if (!watch->aftermath_over)
        watch->aftermath_over = moment->at + AFTERMATH_MS;
    if (watch->last.room <= first_line(moment->limit) && moment->at < watch->aftermath_over)
        return true;
    watch->oom_kills = kills;
    watch->aftermath_over = 0;
    return false;
}

/* After a kill the group may still look full while the victim is empty. That must not be marked. */
static bool mark(struct memory_watch *watch, const struct moment *moment)
{
    uint64_t kills = cgroup_oom_kills(watch->gauge.own).value;
    if (is_in_aftermath(watch, moment, kills))
        return false;
    history_mark(&watch->history, moment);
    if (cgroup_oom_kills(watch->gauge.own).value == kills)
        return true;
    history_unmark(&watch->history);
    return false;
}

static void make_forecast(struct memory_watch *watch, const struct moment *moment, pid_t pid,
                          struct growth_order *order)
{
    uint64_t room = watch->last.room;
    struct growth growth = history_last_growth(&watch->history, moment->limit);
    watch->line = room / 2;
    if (!growth.bytes_per_second.value || growth.group_after.value != moment->used ||
        (room < LEAST_ROOM && watch->gauge.holds_inquest))
        return;

    int64_t time_left_ms = (int64_t)(room * SECOND_MS / growth.bytes_per_second.value);
    debug("memory", "the %s that are left will last for %s", text_size(room).text,
          text_duration(time_left_ms).text);
    watch->rest_over = moment->at + watch->rest_ms;
    watch->fullest.used = 0;
    watch->forecast.renewed = watch->forecast.lapses_at != 0;
    watch->forecast.growth = growth;
    watch->forecast.used = moment->used;
    watch->forecast.oom_kills = watch->oom_kills;
    watch->forecast.term_ms = MAX(2 * time_left_ms, SHORTEST_TERM_MS);
    watch->forecast.lapses_at = moment->at + watch->forecast.term_ms;

    order->grower = (pid_t)growth.pid ?: pid;
    order->patience_ms = growth.pid ? MIN(time_left_ms / 3, MOST_PATIENCE_MS) : 0;
    order->urgent = growth.pid && time_left_ms < URGENT_BELOW_MS;
}

/* A short life can afford to be watched closely. A long one would add up the cost. */
static int64_t time_to_next_look(struct reading before, struct reading now, int64_t age_ms)
{
    int64_t soonest = MIN(MAX(age_ms / 100, SOONEST_LOOK_YOUNG_MS), SOONEST_LOOK_OLD_MS);
    if (now.used >= before.used + RIPPLE)
        soonest = SOONEST_LOOK_GROWING_MS;
    return MAX((int64_t)(now.room / FASTEST_BYTES_PER_MS), soonest);
}

struct growth_order memory_watch_look(struct memory_watch *watch, pid_t pid,
                                      const struct map *processes, int64_t held_ms)
{
    int64_t now = clock_monotonic_ms();
    if (now >= watch->aim_due)
        aim(watch, pid, now);
    struct growth_order order = {.next_look_ms = watch->aim_due - now};
    if (!watch->gauge.limit)
        return order;

    struct reading reading = gauge_read(&watch->gauge);
    struct reading before = EXCHANGE(watch->last, reading);
    order.next_look_ms =
        MIN(order.next_look_ms, time_to_next_look(before, reading, now - watch->started_at));
    struct moment moment = {now - held_ms, reading.used, watch->gauge.limit, processes};
    review_forecast(watch, reading, moment.at);
    review_line(watch, reading, moment.at);
    bool crossed = reading.room < watch->line;
    bool marked = (crossed || history_wants_mark(&watch->history, &moment)) && mark(watch, &moment);
    if (marked && crossed)
        make_forecast(watch, &moment, pid, &order);
    if (reading.used > watch->fullest.used) {
        watch->fullest.used = reading.used;
        watch->fullest.epoch_ms = clock_epoch_ms();
    }
    return order;
}

struct growth memory_watch_note_kill(struct memory_watch *watch, const struct memory *memory)
{
    if (!memory->group_limit_hit || memory->limit.value != watch->gauge.limit)
        return (struct growth){0};
    watch->rest_ms = FIRST_REST_MS;
    watch->rest_over = 0;
    end_forecast(watch);
    return history_last_growth(&watch->history, watch->gauge.limit);
}
