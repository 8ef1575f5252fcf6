/*
 * Executors, pools of connections and semaphores. Any one holder can make room, so no cycle proves
 * anything. A pool is starved when every place is taken, and each holder waits, itself or through
 * others, for a place in a pool that is starved.
 */
#include "base/debug.h"
#include "base/map.h"
#include "diagnose/wait_graph.h"
#include "diagnose/waits/rules.h"
#include "names/labels.h"
#include "names/roles.h"

enum { MOST_ROUNDS = 16, MOST_POOLS_CITED = 2 };

struct pool {
    const struct lock *lock; /* as its first waiter has it */
    index_list holders;      /* one entry for each place that is taken */
    size_t waiters;
    bool inferred, starved;
};

struct pools {
    const struct report *report;
    struct wait_graph graph;
    const size_t *roots;
    VECTOR(struct pool) list;
    struct map by_id; /* to an index */
};

static void pools_free(struct pools *pools)
{
    wait_graph_free(&pools->graph);
    map_free(&pools->by_id);
}

static bool is_own_pool(const struct thread *thread, const struct lock *lock)
{
    return lock_has_places(lock) && lock->id && !thread->pid;
}

static struct pool *find_pool(const struct pools *pools, const struct thread *thread,
                              const struct lock *lock)
{
    const struct map_entry *entry =
        is_own_pool(thread, lock) ? map_find_text(&pools->by_id, slice_of(lock->id)) : NULL;
    return entry ? &pools->list.items[entry->index] : NULL;
}

static void add_waiter(struct pools *pools, const struct thread *thread)
{
    bool added;
    struct map_entry *entry =
        map_insert_text(&pools->by_id, slice_of(thread->waits_for.id), &added);
    if (added) {
        entry->index = pools->list.count;
        vector_push(&pools->graph.arena, &pools->list)->lock = &thread->waits_for;
    }
    pools->list.items[entry->index].waiters++;
}

static void add_holder(struct pools *pools, const struct thread *thread)
{
    vector_for_each (held, &thread->holds) {
        struct pool *pool = find_pool(pools, thread, held);
        if (!pool)
            continue;
        vector_append(&pools->graph.arena, &pool->holders,
                      (size_t)(thread - pools->report->threads.items));
        pool->inferred |= held->basis != BASIS_READ;
    }
}

/* The thread at the end of a holder's chain of waits. */
static const struct thread *root_of(const struct pools *pools, size_t holder)
{
    return &pools->report->threads.items[pools->roots[holder]];
}

static bool can_make_room(const struct pools *pools, size_t holder)
{
    const struct thread *root = root_of(pools, holder);
    const struct pool *wanted = find_pool(pools, root, &root->waits_for);
    return !wanted || !wanted->starved || !thread_stays_put(root) ||
           !thread_stays_put(&pools->report->threads.items[holder]);
}

/* Returns whether any pool that was thought starved is not. */
static bool clear_pools(struct pools *pools)
{
    bool changed = false;
    vector_for_each (pool, &pools->list) {
        vector_for_each (holder, &pool->holders) {
            if (!pool->starved || !can_make_room(pools, *holder))
                continue;
            debug("rule", "%s %s is not starved: %" PRId64 " may yet leave it", pool->lock->kind,
                  pool->lock->id, pools->report->threads.items[*holder].id);
            pool->starved = false;
            changed = true;
        }
    }
    return changed;
}

static void find_starved(struct pools *pools)
{
    vector_for_each (pool, &pools->list)
        pool->starved = (int64_t)pool->holders.count >= MAX(pool->lock->places, 1);
    for (int round = 0; round < MOST_ROUNDS; round++)
        if (!clear_pools(pools))
            return;
    vector_for_each (pool, &pools->list)
        pool->starved = false;
}

static struct pools pools_read(const struct report *report)
{
    struct pools pools = {.report = report};
    bool any = false;
    vector_for_each (thread, &report->threads)
        any |= is_own_pool(thread, &thread->waits_for);
    if (!any)
        return pools;

    pools.graph = wait_graph_build(report);
    pools.roots = wait_graph_find_roots(&pools.graph);
    vector_for_each (thread, &report->threads)
        if (is_own_pool(thread, &thread->waits_for))
            add_waiter(&pools, thread);
    vector_for_each (thread, &report->threads)
        add_holder(&pools, thread);
    find_starved(&pools);
    return pools;
}

/* A pool that merely feeds a starved one is passed over for the one that its holders want. */
static const struct pool *choose_starved(const struct pools *pools)
{
    vector_for_each (pool, &pools->list) {
        if (!pool->starved)
            continue;
        const struct thread *root = root_of(pools, pool->holders.items[0]);
        return find_pool(pools, root, &root->waits_for);
    }
    return NULL;
}

static bool lasts_for_ever(const struct pools *pools, const struct pool *pool)
{
    vector_for_each (holder, &pool->holders)
        if (pools->report->threads.items[*holder].waits_for.timed ||
            root_of(pools, *holder)->waits_for.timed)
            return false;
    return pool->lock->places > 0;
}

static const char *noun_of(const struct thread *thread)
{
    return thread->task ? "task" : "thread";
}

bool starvation_verdict(struct judgement *judgement)
{
    struct report *report = judgement->report;
    AUTO(pools_free) struct pools pools = pools_read(report);
    const struct pool *pool = choose_starved(&pools);
    if (!pool)
        return false;

    focus_on_waiter(judgement, root_of(&pools, pool->holders.items[0]));
    const char *name = label_lock(&report->arena, pool->lock);
    if (pool->inferred)
        rely_on(judgement, BASIS_INFERRED, say(judgement, "who holds %s", name));
    bool for_ever = lasts_for_ever(&pools, pool);
    return conclude(judgement, for_ever ? CAUSE_DEADLOCK : CAUSE_BLOCKED,
                    for_ever ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY, "%s %s for %s%s.",
                    text_count(pool->waiters, noun_of(judgement->thread)).text,
                    pool->waiters == 1 ? "waits" : "wait", name,
                    judgement->thread->waits_for.timed ? ", with a time limit" : "");
}

static struct finding explain_executor(struct judgement *judgement, const struct pool *pool,
                                       const struct lock *wanted)
{
    struct arena *arena = &judgement->report->arena;
    const char *name = label_lock(arena, pool->lock);
    const char *who = pool->holders.count == 1 ? say(judgement, "The only worker of %s", name)
                                               : say(judgement, "Each of the %zu workers of %s",
                                                     pool->holders.count, name);
    if (pool->lock->queued > 0)
        add_evidence(judgement, "Its queue holds %s, and no worker is free to start any.",
                     text_count((uint64_t)pool->lock->queued, "job").text);
    return (struct finding){
        .root_cause = ROOT_CAUSE_POOL_STARVATION,
        .headline = "Executor starved",
        .summary =
            string_equals(wanted->id, pool->lock->id)
                ? say(judgement, "%s waits for a job that is queued in that same executor.", who)
                : say(judgement, "%s waits for %s, whose holders wait in turn.", who,
                      label_lock(arena, wanted)),
        .fix = say(judgement,
                   "In %s, do not wait for a job of the executor that it runs on: call the job "
                   "directly, or give it to a second executor. More workers only put the hang off.",
                   judgement->actor),
    };
}

static struct finding explain_pool(struct judgement *judgement, const struct pool *pool,
                                   const struct lock *wanted)
{
    struct arena *arena = &judgement->report->arena;
    const char *thing = pool->lock->class == WAIT_POOL ? "connection" : "permit";
    const struct thread *holder = &judgement->report->threads.items[pool->holders.items[0]];
    bool same = string_equals(wanted->id, pool->lock->id);
    return (struct finding){
        .root_cause = ROOT_CAUSE_POOL_EXHAUSTED,
        .headline = pool->lock->class == WAIT_POOL ? "Pool exhausted" : "Semaphore exhausted",
        .summary =
            say(judgement, "%s is used up: %s %s held, each by a %s that cannot go on without %s.",
                label_lock(arena, pool->lock), text_count(pool->holders.count, thing).text,
                pool->holders.count == 1 ? "is" : "are", noun_of(holder),
                same ? "another" : label_lock(arena, wanted)),
        .fix = say(judgement,
                   "Let %s use the %s that is already held, or give that back first. A larger "
                   "limit only puts the hang off.",
                   judgement->actor, thing),
    };
}

static struct finding explain_carriers(struct judgement *judgement, const struct pool *pool)
{
    const char *task = say_thread_and_place(judgement, judgement->thread);
    focus_on_waiter(judgement, &judgement->report->threads.items[pool->holders.items[0]]);
    return (struct finding){
        .root_cause = ROOT_CAUSE_PINNED_CARRIERS,
        .headline = "Every carrier thread is pinned",
        .summary = say(judgement,
                       "The tasks on %s cannot leave them, and wait until %s has run; but that has "
                       "no carrier to run on.",
                       text_count(pool->holders.count, "carrier").text, task),
        .fix = say(judgement,
                   "Do not let %s block inside `synchronized`, a class's initializer or a native "
                   "call. From JDK 24, `synchronized` no longer pins.",
                   judgement->actor),
    };
}

bool starvation_root_cause(struct judgement *judgement, struct finding *finding)
{
    struct report *report = judgement->report;
    if (!report_is_snapshot(report) || report->diagnosis.cycle.count > 0)
        return false;
    AUTO(pools_free) struct pools pools = pools_read(report);
    const struct pool *pool = choose_starved(&pools);
    if (!pool || judgement->thread != root_of(&pools, pool->holders.items[0]))
        return false;

    const struct lock *wanted = &judgement->thread->waits_for;
    if (pool->lock->class == WAIT_EXECUTOR)
        *finding = explain_executor(judgement, pool, wanted);
    else if (pool->lock->class == WAIT_CARRIER)
        *finding = explain_carriers(judgement, pool);
    else
        *finding = explain_pool(judgement, pool, wanted);
    finding->confidence = report->diagnosis.confidence;
    return true;
}

/* The user's function that most of the holders are in. */
static const struct thread *typical_holder(const struct pools *pools, const struct pool *pool,
                                           size_t *count)
{
    AUTO_MAP struct map counts = {0};
    const struct thread *typical = NULL;
    *count = 0;
    vector_for_each (index, &pool->holders) {
        const struct thread *holder = &pools->report->threads.items[*index];
        const struct frame *frame = thread_user_frame(holder);
        size_t same =
            ++map_insert_text(&counts, slice_of(frame ? frame->function : ""), NULL)->index;
        if (same > *count) {
            *count = same;
            typical = holder;
        }
    }
    return typical;
}

/* Who has used up a pool that is not starved. A busy executor always has a queue. */
void pool_advice(struct judgement *judgement)
{
    struct report *report = judgement->report;
    if (!report_is_snapshot(report) || report->diagnosis.confidence < CONFIDENCE_LIKELY)
        return;
    AUTO(pools_free) struct pools pools = pools_read(report);
    size_t cited = 0, count;
    vector_for_each (pool, &pools.list) {
        const struct thread *holder = pool->starved ? NULL : typical_holder(&pools, pool, &count);
        const struct frame *frame = holder ? thread_user_frame(holder) : NULL;
        if (frame && cited++ < MOST_POOLS_CITED)
            add_evidence(judgement, "%s has %s and %s, of which %zu %s in %s.",
                         label_lock(&report->arena, pool->lock),
                         text_count(pool->waiters, "waiter").text,
                         text_count(pool->holders.count, "holder").text, count,
                         count == 1 ? "is" : "are", label_function(&report->arena, frame));
    }
}
