#include "job/runs.h"

#include "base/clock.h"
#include "base/debug.h"
#include "base/hash.h"
#include "job/assemble.h"
#include "report/packed.h"

/* Hosts' clocks differ, and a rank may crash before the last has started. */
enum { START_SLACK_MS = 10 * SECOND_MS };

bool runs_hold(struct runs *runs, const struct report *report, const char *host, const char *path)
{
    if (!report->job.id && !report->process.rank.run)
        return false;
    AUTO_BUFFER struct buffer packed = {0};
    report_pack(&packed, report);

    pthread_mutex_lock(&runs->mutex);
    struct arena *arena = &runs->arena;
    struct held_report held = {
        .entry = roster_entry_of(arena, report),
        .packed = {arena_slice(arena, buffer_slice(&packed)), packed.size},
        .path = arena_string(arena, path),
        .job_id = arena_string(arena, report->job.id),
        .fingerprint = arena_string(arena, report->fingerprint),
        .leads = report->job.members.count > 0,
        .has_own_story = !job_covers(report, NULL),
    };
    held.entry.host = arena_string(arena, host);
    held.start_ms =
        held.entry.time_ms - (int64_t)MIN(report->process.uptime_ms.value, INT64_MAX / 2);
    vector_append(NULL, &runs->held, held);
    pthread_mutex_unlock(&runs->mutex);
    return true;
}

/* Nothing may depend on the order in which the files were read. */
static int compare_held(const void *left, const void *right)
{
    const struct held_report *a = left;
    const struct held_report *b = right;
    return string_compare(b->entry.rank.run, a->entry.rank.run)
               ?: COMPARE(a->entry.time_ms, b->entry.time_ms)
               ?: COMPARE(a->entry.rank.number.value, b->entry.rank.number.value)
                  ?: COMPARE(a->entry.member.last_pid, b->entry.member.last_pid)
                     ?: string_compare(a->path, b->path);
}

/* A launcher may give a later run the same variables, and one run may be looked at twice. */
static size_t count_same_incident(const struct held_report *first, size_t most)
{
    AUTO_MAP struct map seen = {0};
    size_t count = 0;
    for (; count < most; count++) {
        const struct held_report *held = &first[count];
        uint64_t process = hash_string(HASH_START, held->entry.host);
        bool is_new;
        map_insert(&seen, hash_number(process, (uint64_t)held->entry.member.last_pid), &is_new);
        if (!is_new || !string_equals(held->entry.rank.run, first->entry.rank.run) ||
            held->start_ms > first->entry.time_ms + START_SLACK_MS)
            break;
    }
    return MAX(count, 1);
}

struct incident {
    struct report *report;
    const struct held_report *lead;
    string_list paths;
};

struct release {
    VECTOR(struct incident *) incidents;
    struct map by_job; /* from the id of a job to the incident that stands for it */
    struct arena arena;
};

static void release_free(struct release *release)
{
    map_free(&release->by_job);
    arena_free(&release->arena);
}

static void incident_take(struct release *release, struct incident *incident,
                          struct held_report *held)
{
    held->taken = true;
    vector_append(&release->arena, &incident->paths, held->path);
    if (held->job_id)
        map_insert_text(&release->by_job, slice_of(held->job_id), NULL)->pointer = incident;
}

static struct incident *add_incident(struct release *release, struct held_report *lead)
{
    struct incident *incident = arena_new(&release->arena, struct incident);
    incident->lead = lead;
    vector_append(&release->arena, &release->incidents, incident);
    incident_take(release, incident, lead);
    return incident;
}

static void judge_run(struct release *release, struct held_report *ranks, size_t count)
{
    AUTO(roster_free) struct roster roster = {0};
    for (size_t i = 0; i < count; i++)
        vector_append(&roster.arena, &roster.entries, ranks[i].entry);
    size_t lead = roster_choose_lead(&roster);
    debug("job", "%zu reports are of run %s", count, ranks->entry.rank.run);
    struct incident *incident = add_incident(release, &ranks[lead]);
    incident->report = report_unpack(ranks[lead].packed);
    roster_tell_lead(&roster, lead, incident->report);
    for (size_t i = 0; i < count; i++)
        if (i != lead)
            incident_take(release, incident, &ranks[i]);
}

static void place_report(struct release *release, struct held_report *held)
{
    const struct map_entry *entry =
        held->job_id ? map_find_text(&release->by_job, slice_of(held->job_id)) : NULL;
    struct incident *incident = entry ? entry->pointer : NULL;
    if (incident &&
        (!held->has_own_story || string_equals(held->fingerprint, incident->lead->fingerprint))) {
        incident_take(release, incident, held);
        return;
    }
    if (!held->leads)
        held->job_id = NULL;
    add_incident(release, held);
}

void runs_release(struct runs *runs, incident_taker *take, void *context)
{
    AUTO(release_free) struct release release = {0};
    vector_sort(&runs->held, compare_held);
    for (size_t i = 0, count; i < runs->held.count && runs->held.items[i].entry.rank.run;
         i += count) {
        count = count_same_incident(&runs->held.items[i], runs->held.count - i);
        if (count > 1)
            judge_run(&release, &runs->held.items[i], count);
    }
    vector_for_each (held, &runs->held)
        if (!held->taken && held->leads)
            place_report(&release, held);
    vector_for_each (held, &runs->held)
        if (!held->taken)
            place_report(&release, held);

    vector_for_each (each, &release.incidents) {
        const struct incident *incident = *each;
        take(context, incident->report ?: report_unpack(incident->lead->packed), &incident->paths);
    }
}

void runs_free(struct runs *runs)
{
    vector_free(&runs->held);
    arena_free(&runs->arena);
}
