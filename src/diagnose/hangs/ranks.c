/* The rank that differs. This report is its, and the job's members say where the others are. */
#include "base/debug.h"
#include "diagnose/hangs/activity.h"
#include "diagnose/rules.h"
#include "names/labels.h"
#include "names/roles.h"

/* The ranks apart from the lead and those at its place. */
struct others {
    const struct job_member *most; /* the largest group that waits for other ranks, or NULL */
    int64_t count;
    bool any_works;
    bool any_outside; /* of a collective, and neither at work nor crashed */
};

static bool leads_ranks(const struct report *report)
{
    return report->job.members.count > 0 && report->job.members.items[0].ranks;
}

static struct others survey_others(const struct job_summary *job)
{
    struct others others = {.count = job_count_ranks(job) - job->members.items[0].count};
    vector_for_each (member, &job->members) {
        if (member == job->members.items || !member->ranks)
            continue;
        others.any_works |= member->state == MEMBER_WORKING;
        others.any_outside |= member->state == MEMBER_IDLE || member->state == MEMBER_WAITING;
        if (member->state == MEMBER_COMMUNICATING && member->call &&
            (!others.most || member->count > others.most->count))
            others.most = member;
    }
    return others;
}

/* "Rank 5 is", "Ranks 4,5 are" */
static const char *say_ranks_are(const struct judgement *judgement, const char *ranks,
                                 int64_t count)
{
    return say(judgement, count == 1 ? "Rank %s is" : "Ranks %s are", ranks);
}

static const char *say_others_are(const struct judgement *judgement, const struct others *others)
{
    if (others->most->count == 1)
        return say(judgement, "rank %s is", others->most->ranks);
    return say(judgement,
               others->most->count == others->count ? "the other %" PRId64 " are"
                                                    : "%" PRId64 " others are",
               others->most->count);
}

static const char *say_place(const struct judgement *judgement, const struct job_member *member)
{
    if (member->function && member->place)
        return say(judgement, "%s at %s", member->function, member->place);
    return member->function ?: member->place ?: "its code";
}

static bool has_waited_long(const struct report *report)
{
    return stuck_was_suspected(report) || report->progress.observed_ms >= LONG_WAIT_MS;
}

/* The innermost line from which both came is not known, but the odd one's caller is near it. */
static void advise_on_branch(struct judgement *judgement, const struct job_member *lead)
{
    const struct frame *own = thread_own_frame(judgement->thread), *caller = NULL;
    vector_for_each (frame, &judgement->thread->frames)
        if (own && frame > own && !caller && frame_is_own(frame) && frame->line)
            caller = frame;
    const char *from = caller ? label_place(&judgement->report->arena, caller) : NULL;
    add_next_step(judgement,
                  "Find why %s %s alone came to %s%s%s. Every rank must make the same collective "
                  "calls in the same order.",
                  lead->count == 1 ? "rank" : "ranks", lead->ranks, lead->function ?: "that call",
                  from ? " from " : "", from ?: "");
}

static bool conclude_mismatch(struct judgement *judgement, const struct others *others)
{
    struct report *report = judgement->report;
    const struct job_member *lead = report->job.members.items, *most = others->most;
    bool same_call = string_equals(lead->call, most->call);
    report->diagnosis.title = say(
        judgement, "%s in %s while %s in %s", say_ranks_are(judgement, lead->ranks, lead->count),
        same_call ? say_place(judgement, lead) : lead->call, say_others_are(judgement, others),
        same_call ? say_place(judgement, most) : most->call);
    advise_on_branch(judgement, lead);
    /* One call may rightly be made from two places, and a rank that sleeps may yet join in. */
    bool settled = (!same_call && !others->any_outside) || has_waited_long(report);
    return conclude(judgement, CAUSE_BLOCKED, settled ? CONFIDENCE_LIKELY : CONFIDENCE_POSSIBLE,
                    "The ranks wait for each other in different calls, and none has moved.");
}

/* A rank without a report shows a failure only on a host that has reports. */
static int64_t count_lost(const struct report *report)
{
    const struct rank *rank = &report->process.rank;
    bool one_host = rank->local_size > 0 && rank->local_size == rank->size;
    return one_host ? report->job.missing_count : report->job.lost_count;
}

static void cite_other_hosts(struct judgement *judgement)
{
    const struct job_summary *job = &judgement->report->job;
    add_evidence(judgement, "%s without a report, and %s be on other hosts, alive or not.",
                 say_ranks_are(judgement, job->missing_ranks, job->missing_count),
                 count_lost(judgement->report) > 0 ? "some may" : "may");
    add_next_step(judgement, "Save the reports of every host with `--save`, and give them all to "
                             "`inquest group`. If a host has none, see whether it went down.");
}

static bool conclude_missing(struct judgement *judgement)
{
    struct report *report = judgement->report;
    const struct job_summary *job = &report->job;
    int64_t lost = count_lost(report);
    bool named = lost == job->missing_count;
    const char *who = named ? say(judgement, lost == 1 ? "rank %s" : "ranks %s", job->missing_ranks)
                            : say(judgement, lost == 1 ? "that rank" : "those ranks");
    report->diagnosis.title =
        say(judgement, "%s missing while the others are in %s",
            named ? say_ranks_are(judgement, job->missing_ranks, lost)
                  : say(judgement, "%s %s", text_count((uint64_t)lost, "rank").text,
                        lost == 1 ? "is" : "are"),
            job->members.items->call);
    add_next_step(judgement, "Look in the launcher's log for how %s ended, or never began.", who);
    return conclude(judgement, CAUSE_BLOCKED, CONFIDENCE_LIKELY,
                    "Of %" PRId64 " ranks, only %" PRId64 " have a report, and those wait.",
                    report->process.rank.size, job_count_ranks(job));
}

static bool conclude_all_alike(struct judgement *judgement)
{
    struct report *report = judgement->report;
    const struct job_member *lead = report->job.members.items;
    bool settled = has_waited_long(report), whole = !report->job.missing_ranks;
    const char *which = whole ? "" : " that were examined";
    report->diagnosis.title =
        say(judgement, "All %" PRId64 " ranks%s are in %s", lead->count, which, lead->call);
    if (settled && whole)
        add_next_step(judgement, "Check that all ranks pass it the same group and sizes, and then "
                                 "the network between them.");
    return conclude(judgement, CAUSE_BLOCKED, settled ? CONFIDENCE_LIKELY : CONFIDENCE_POSSIBLE,
                    "Each look found %s in %s%s.%s", whole ? "every rank" : "them",
                    say_place(judgement, lead),
                    settled ? "" : ", as it also would in a job that mostly communicates",
                    whole ? "" : " The rest may be on hosts whose reports were not given.");
}

bool ranks_verdict(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    const struct thread *thread = process_communicating_thread(report);
    if (!leads_ranks(report) || !thread || !report->job.members.items->call)
        return false;
    struct others others = survey_others(&report->job);
    if (others.any_works) {
        debug("rule", "the ranks are not stuck: one of them is at work");
        return false;
    }
    judgement_focus(judgement, thread);
    if (others.most)
        return conclude_mismatch(judgement, &others);
    if (report->job.missing_ranks && count_lost(report) > 0)
        return conclude_missing(judgement);
    return others.count == 0 && conclude_all_alike(judgement);
}

/* For a rank that has crashed, is stuck for a reason of its own, or is elsewhere. */
void ranks_advice(struct judgement *judgement)
{
    struct report *report = judgement->report;
    const struct job_summary *job = &report->job;
    if (!leads_ranks(report))
        return;
    const struct job_member *lead = job->members.items;
    struct others others = survey_others(job);
    if (job->missing_ranks && count_lost(report) < job->missing_count)
        cite_other_hosts(judgement);
    else if (job->missing_ranks && (others.most || lead->state != MEMBER_COMMUNICATING))
        add_evidence(judgement, "%s missing: there is no report.",
                     say_ranks_are(judgement, job->missing_ranks, job->missing_count));
    if (lead->state == MEMBER_COMMUNICATING)
        return;

    const char *ranks = say(judgement, lead->count == 1 ? "Rank %s" : "Ranks %s", lead->ranks);
    if (others.most)
        add_evidence(judgement, "Meanwhile %s in %s, called from %s.",
                     say_others_are(judgement, &others), others.most->call,
                     say_place(judgement, others.most));
    struct diagnosis *diagnosis = &report->diagnosis;
    if (others.most && lead->state != MEMBER_WORKING && diagnosis->cause == CAUSE_UNKNOWN &&
        report_is_snapshot(report)) {
        judgement->headline = "Not in the collective";
        conclude(judgement, CAUSE_BLOCKED,
                 has_waited_long(report) ? CONFIDENCE_LIKELY : CONFIDENCE_POSSIBLE, "%s %s.",
                 judgement->actor, say_wait(judgement, judgement->thread) ?: "does not move");
    }
    if (others.most || diagnosis->cause != CAUSE_UNKNOWN)
        judgement->title_prefix = ranks;
}
