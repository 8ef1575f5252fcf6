#include "report/job.h"

#include "report/fields.h"

static const char *const state_names[] = {
    [MEMBER_CRASHED] = "crashed",
    [MEMBER_STUCK] = "stuck",
    [MEMBER_COMMUNICATING] = "communicating",
    [MEMBER_WORKING] = "working",
    [MEMBER_WAITING] = "waiting",
    [MEMBER_IDLE] = "idle",
};

static const struct field job_member_fields[] = {
    FIELD(job_member, state, CHOICE, "What their own reports showed.", CHOICES(state_names)),
    FIELD(job_member, count, INTEGER, "How many processes these are."),
    FIELD(job_member, pids, TEXT, "Their ids, as ranges."),
    FIELD(job_member, ranks, TEXT, "Their ranks, as ranges."),
    FIELD(job_member, last_pid, INTEGER, "The highest of their ids."),
    FIELD(job_member, parent_pid, INTEGER, "The first one's parent."),
    FIELD(job_member, is_parent, FLAG, "It is the parent of this report's process."),
    FIELD(job_member, command, TEXT, "The first one's command, in short.", .privacy = PRIVACY_FREE),
    FIELD(job_member, function, TEXT, "The user's innermost function."),
    FIELD(job_member, place, TEXT, "Its file and line.", .privacy = PRIVACY_PATH),
    FIELD(job_member, call, TEXT, "The call that they wait in."),
    FIELD(job_member, thread_homes, TEXTS, "The code in which the parent's further threads live.",
          .privacy = PRIVACY_PATH),
};
static const struct record job_member_record = RECORD(job_member);

static const struct field job_stack_fields[] = {
    FIELD(job_stack, state, CHOICE, "What their own reports showed.", CHOICES(state_names)),
    FIELD(job_stack, count, INTEGER, "How many processes these are."),
    FIELD(job_stack, pids, TEXT, "Their ids, as ranges."),
    FIELD(job_stack, ranks, TEXT, "Their ranks, as ranges."),
    FIELD(job_stack, command, TEXT, "Their command, in short.", .privacy = PRIVACY_FREE),
    FIELD(job_stack, call, TEXT, "The call that they wait in."),
    FIELD(job_stack, parent, INTEGER, "The position, from 1, of their parent's stack."),
    FIELD(job_stack, leads, FLAG, "This report's process is among them."),
    FIELD(job_stack, frames, RECORDS, "The user's own frames.", .record = &frame_record),
};
static const struct record job_stack_record = RECORD(job_stack);

static const struct field rank_fields[] = {
    FIELD(rank, number, NUMBER, "The rank."),
    FIELD(rank, size, INTEGER, "How many ranks there are."),
    FIELD(rank, local_size, INTEGER, "How many of them are on this host."),
    FIELD(rank, run, TEXT, "The same for all ranks of one run."),
};
const struct record rank_record = RECORD(rank);

static const struct field child_death_fields[] = {
    FIELD(child_death, pid, INTEGER, "Its id."),
    FIELD(child_death, name, TEXT, "Its short name.", .privacy = PRIVACY_PATH),
    FIELD(child_death, signal, TEXT, "The signal that killed it."),
    FIELD(child_death, ago_ms, NUMBER, "How long before the report, in milliseconds."),
};
const struct record child_death_record = RECORD(child_death);

static const struct field job_summary_fields[] = {
    FIELD(job_summary, id, TEXT, "The same in all reports that were judged together."),
    FIELD(job_summary, lead_pid, INTEGER, "The other process whose report tells the whole story."),
    FIELD(job_summary, peers_stuck, FLAG,
          "Every process that could end one of its waits is stuck too."),
    FIELD(job_summary, root_pid, INTEGER, "The process that started the others."),
    FIELD(job_summary, root_command, TEXT, "Its command, in short.", .privacy = PRIVACY_FREE),
    FIELD(job_summary, hosts, INTEGER, "On how many hosts the processes are."),
    FIELD(job_summary, missing_ranks, TEXT, "The ranks that have no report, as ranges."),
    FIELD(job_summary, missing_count, INTEGER, "How many those are."),
    FIELD(job_summary, lost_count, INTEGER, "How many of those belong on a host that has reports."),
    FIELD(job_summary, members, RECORDS, "The processes, with those at one place together.",
          .record = &job_member_record),
    FIELD(job_summary, stacks, RECORDS, "Their stacks, with the equal ones together.",
          .record = &job_stack_record),
};
const struct record job_summary_record = RECORD(job_summary);

/* A saved report may hold any number. */
static int64_t member_count(const struct job_member *member)
{
    return MIN(MAX(member->count, 0), INT32_MAX);
}

int64_t job_count_processes(const struct job_summary *job)
{
    int64_t count = 0;
    vector_for_each (member, &job->members)
        count += member_count(member);
    return count;
}

int64_t job_count_ranks(const struct job_summary *job)
{
    int64_t count = 0;
    vector_for_each (member, &job->members)
        if (member->ranks)
            count += member_count(member);
    return count;
}
