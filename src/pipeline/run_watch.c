#include "pipeline/run_watch.h"

#include "base/debug.h"
#include "base/memory.h"
#include "diagnose/diagnose.h"
#include "pipeline/gathering.h"
#include "pipeline/inspect.h"

#include <stdatomic.h>

enum { MOST_REMEMBERED = 1000 };

/* The latest processes that have been reported, and are left alone. */
struct reported {
    atomic_size_t count;
    pid_t pids[MOST_REMEMBERED];
};

struct watch watch_open(void)
{
    return (struct watch){gathering_open(), shared_new(struct reported)};
}

static bool was_reported(const struct watch *watch, pid_t pid)
{
    array_for_each (reported, watch->reported->pids)
        if (*reported == pid)
            return true;
    return false;
}

static void publish_once(const struct watch *watch, struct publisher *publisher,
                         struct report *report)
{
    watch->reported->pids[watch->reported->count++ % MOST_REMEMBERED] = (pid_t)report->process.pid;
    publish_report(publisher, report);
}

static struct report *take_snapshot(struct trigger trigger, const struct holder *holder,
                                    struct module_set *modules, bool without_stop)
{
    AUTO_REPORT struct report *report = report_new(KIND_DUMP, "live");
    struct error error;
    trigger.detail.without_stop = without_stop;
    if (inspect(&trigger, holder, modules, report, &error) != INSPECTION_DONE)
        return NULL;
    diagnose(report);
    return TAKE(report);
}

/* Some owners show only in the registers, which take a stop. */
static bool may_be_deadlocked(const struct report *report)
{
    if (report->diagnosis.cause == CAUSE_DEADLOCK)
        return true;
    vector_for_each (thread, &report->threads)
        if (lock_can_be_held(&thread->waits_for) && thread_stays_put(thread))
            return !process_makes_progress(report);
    return false;
}

enum outcome watch_examine(const struct watch *watch, struct publisher *publisher,
                           const struct trigger *trigger, const struct holder *holder)
{
    if (was_reported(watch, trigger->pid))
        return OUTCOME_NOTHING;
    AUTO_MODULE_SET struct module_set *modules = module_set_new(&publisher->settings->symbols);
    AUTO_REPORT struct report *report = take_snapshot(*trigger, holder, modules, true);
    if (report && may_be_deadlocked(report)) {
        debug("watch", "process %d is stopped for a closer look: it may be deadlocked",
              trigger->pid);
        report_free(report);
        report = take_snapshot(*trigger, holder, modules, false);
    }
    if (!report)
        return OUTCOME_FAILED;
    if (gathering_store(watch->gathering, report))
        return OUTCOME_NOTHING;
    if (report->diagnosis.cause == CAUSE_DEADLOCK)
        publish_once(watch, publisher, report);
    return OUTCOME_REPORTED;
}

/* Nobody has said that anything is wrong, so a wait that is merely long is no news. */
static bool is_news(const struct report *report)
{
    const struct job_member *lead = report->job.members.items;
    bool is_odd_rank = lead && lead->ranks && lead->state == MEMBER_COMMUNICATING;
    return report->kind == KIND_HANG && (report->diagnosis.cause == CAUSE_DEADLOCK ||
                                         report->diagnosis.root_cause || is_odd_rank);
}

enum outcome watch_conclude(const struct watch *watch, struct publisher *publisher)
{
    AUTO(report_list_free) report_list reports = gathering_take(watch->gathering);
    bool job_hangs = reports.count > 0 && is_news(reports.items[0]);
    vector_for_each (each, &reports) {
        struct report *report = *each;
        bool takes_part = report->kind == KIND_HANG || report->process.rank.number.known;
        if (is_news(report) || (job_hangs && takes_part))
            publish_once(watch, publisher, report);
    }
    return OUTCOME_REPORTED;
}
