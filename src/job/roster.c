#include "job/roster.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/debug.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/ranges.h"
#include "diagnose/hangs/activity.h"
#include "job/stacks.h"
#include "names/command.h"
#include "names/labels.h"
#include "names/roles.h"

enum { MOST_HOMES = 16 };

static enum member_state state_of(const struct report *report)
{
    const struct diagnosis *diagnosis = &report->diagnosis;
    if (!report_is_snapshot(report))
        return MEMBER_CRASHED;
    if (diagnosis->cause != CAUSE_DEADLOCK && process_communicating_thread(report))
        return MEMBER_COMMUNICATING;
    if (report->kind == KIND_HANG && !diagnosis->secondary)
        return MEMBER_STUCK;
    if (process_makes_progress(report))
        return MEMBER_WORKING;
    const struct thread *thread = diagnosis->subject;
    if (!thread || thread_waits_for_work(thread) || thread_wakes_by_itself(thread))
        return MEMBER_IDLE;
    /* A worker waits for its next task in a read, or on a semaphore that it shares. */
    const struct system_call *call = &thread->system_call;
    bool for_input = call->peers.count > 0 && !call->sending && call->wait.class != WAIT_CHILD;
    bool is_held_up = diagnosis->cause != CAUSE_UNKNOWN || call->wait.class == WAIT_CHILD;
    return is_held_up && !for_input ? MEMBER_WAITING : MEMBER_IDLE;
}

static enum urgency urgency_of(const struct report *report, enum member_state state)
{
    const struct thread *thread = report->diagnosis.subject;
    if (state == MEMBER_CRASHED)
        return URGENCY_CRASH;
    if (state == MEMBER_STUCK)
        return report->diagnosis.cause == CAUSE_DEADLOCK ? URGENCY_DEADLOCK : URGENCY_STUCK;
    if (!thread || (report->kind != KIND_HANG && !report->source.suspected))
        return URGENCY_NONE;
    enum wait_class class = thread_wait(thread)->class;
    if (class == WAIT_CHILD)
        return URGENCY_NONE;
    return thread->system_call.peers.count > 0 ? URGENCY_FOLLOWS : URGENCY_WAITS;
}

static int likeness_to_rank(const struct report *report, enum member_state state)
{
    enum { WRAPPER = 1, PROGRAM, THREADED_PROGRAM, PROVEN };
    const struct thread *thread = report->diagnosis.subject;
    if (state == MEMBER_COMMUNICATING || state == MEMBER_CRASHED)
        return PROVEN;
    if (report->process.forked || (thread && thread_wait(thread)->class == WAIT_CHILD))
        return WRAPPER;
    return report->threads.count > 1 ? THREADED_PROGRAM : PROGRAM;
}

static void describe_place(struct arena *arena, const struct report *report,
                           struct roster_entry *entry)
{
    struct job_member *member = &entry->member;
    bool communicates = member->state == MEMBER_COMMUNICATING;
    const struct thread *thread =
        communicates ? process_communicating_thread(report) : report->diagnosis.subject;
    if (!thread)
        return;
    entry->outline = stacks_outline(arena, thread);
    bool loops = report->diagnosis.cause == CAUSE_BUSY_LOOP;
    const struct frame *frame = loops ? report->diagnosis.frame : thread_user_frame(thread);
    if (frame) {
        member->function =
            arena_string(arena, frame->function ? label_function(arena, frame) : NULL);
        member->place = arena_string(arena, label_place(arena, frame));
    }
    if (communicates)
        member->call = arena_string(arena, communication_name(thread_communication(thread)));
    else if (member->state == MEMBER_CRASHED)
        member->call = arena_string(arena, report->signal.name);
    else if (member->state != MEMBER_WORKING)
        member->call = arena_string(arena, thread->system_call.name);
}

static void list_thread_homes(struct arena *arena, const struct report *report, string_list *homes)
{
    AUTO_ARENA struct arena scratch = {0};
    vector_for_each (thread, &report->threads) {
        if (thread->task || thread->id == report->process.pid || homes->count == MOST_HOMES)
            continue;
        const char *home = thread_home(&scratch, thread);
        if (home && !string_list_contains(homes, home))
            vector_append(arena, homes, arena_string(arena, home));
    }
}

static struct number number_argument(const struct frame *frame, const char *name)
{
    struct slice text = slice_of(pairs_get(&frame->arguments, name));
    uint64_t value;
    bool is_number = slice_take_decimal(&text, &value) && text.size == 0 && value <= INT32_MAX;
    return is_number ? KNOWN(value) : (struct number){0};
}

/* torch.multiprocessing.spawn sets no variables, but passes the rank to the user's function. */
static struct rank rank_of(const struct report *report)
{
    const struct thread *thread = report->diagnosis.subject;
    if (report->process.rank.number.known || !thread)
        return report->process.rank;
    vector_for_each (frame, &thread->frames) {
        if (!string_ends_with(frame->file, "torch/multiprocessing/spawn.py"))
            continue;
        struct number number = number_argument(frame, "i");
        if (number.known)
            return (struct rank){.number = number};
    }
    return (struct rank){0};
}

struct roster_entry roster_entry_of(struct arena *arena, const struct report *report)
{
    enum member_state state = state_of(report);
    struct roster_entry entry = {
        .member = {.state = state,
                   .count = 1,
                   .last_pid = report->process.pid,
                   .parent_pid = report->process.parent_pid,
                   .command = arena_string(arena, label_command(arena, &report->process))},
        .host = arena_string(arena, report->host),
        .rank = rank_of(report),
        .likeness_to_rank = likeness_to_rank(report, state),
        .urgency = urgency_of(report, state),
    };
    entry.rank.run = arena_string(arena, entry.rank.run);
    clock_parse(report->time, &entry.time_ms);
    describe_place(arena, report, &entry);
    list_thread_homes(arena, report, &entry.member.thread_homes);
    return entry;
}

/* Of all that have a rank's variables, one process is the rank, and only in one run. */
static void settle_ranks(struct roster *roster)
{
    const struct roster_entry *surest = NULL;
    vector_for_each (entry, &roster->entries)
        if (entry->rank.number.known &&
            (!surest || entry->likeness_to_rank > surest->likeness_to_rank))
            surest = entry;
    const char *run = surest ? surest->rank.run : NULL;

    AUTO_MAP struct map by_number = {0};
    vector_for_each (entry, &roster->entries) {
        entry->rank.number.known &= string_equals(entry->rank.run, run);
        if (!entry->rank.number.known)
            continue;
        struct map_entry *slot = map_insert(&by_number, entry->rank.number.value, NULL);
        struct roster_entry *rival = slot->pointer;
        if (rival && rival->likeness_to_rank >= entry->likeness_to_rank) {
            entry->rank.number.known = false;
            continue;
        }
        if (rival)
            rival->rank.number.known = false;
        slot->pointer = entry;
    }
}

/* Ranks and stuck processes differ by their places; the rest only by what they are. */
static uint64_t hash_group(const struct roster_entry *entry)
{
    const struct job_member *member = &entry->member;
    bool is_rank = entry->rank.number.known;
    bool by_place =
        member->state <= MEMBER_COMMUNICATING || (is_rank && member->state != MEMBER_WORKING);
    uint64_t hash = hash_number(hash_number(HASH_START, member->state), is_rank);
    if (!is_rank)
        hash = hash_string(hash, member->command);
    if (!by_place)
        return is_rank ? hash : hash_number(hash, (uint64_t)member->parent_pid);
    return hash_string(hash_string(hash_string(hash, member->function), member->place),
                       member->call);
}

/* Where some ranks wait for others: one that does not, or else the one with the fewest alike. */
static struct roster_entry *find_odd_rank(struct roster *roster)
{
    AUTO_MAP struct map sizes = {0};
    bool any_waits = false;
    vector_for_each (entry, &roster->entries) {
        map_insert(&sizes, entry->group, NULL)->index++;
        any_waits |= entry->rank.number.known && entry->member.state == MEMBER_COMMUNICATING;
    }
    struct roster_entry *odd = NULL;
    vector_for_each (entry, &roster->entries) {
        if (!any_waits || !entry->rank.number.known)
            continue;
        int order = !odd ? -1
                         : COMPARE(entry->member.state == MEMBER_COMMUNICATING,
                                   odd->member.state == MEMBER_COMMUNICATING);
        if (order == 0)
            order =
                COMPARE(map_find(&sizes, entry->group)->index, map_find(&sizes, odd->group)->index)
                    ?: COMPARE(entry->rank.number.value, odd->rank.number.value);
        if (order < 0)
            odd = entry;
    }
    return odd;
}

size_t roster_choose_lead(struct roster *roster)
{
    settle_ranks(roster);
    vector_for_each (entry, &roster->entries)
        entry->group = hash_group(entry);
    struct roster_entry *odd = find_odd_rank(roster);
    if (odd)
        odd->urgency = MAX(odd->urgency, URGENCY_ODD_RANK);

    const struct roster_entry *lead = roster->entries.items;
    vector_for_each (entry, &roster->entries) {
        bool crashed_first = entry->urgency == URGENCY_CRASH && entry->time_ms < lead->time_ms;
        if (entry->urgency > lead->urgency || crashed_first)
            lead = entry;
    }
    debug("job", "process %" PRId64 " leads %zu: it is the first with an urgency of %d",
          lead->member.last_pid, roster->entries.count, lead->urgency);
    return (size_t)(lead - roster->entries.items);
}

/* A member in the making. */
struct line {
    struct job_member member;
    address_list pids, ranks;
};

static void add_to_line(struct arena *arena, struct line *line, const struct roster_entry *entry)
{
    const struct job_member *one = &entry->member;
    struct job_member *all = &line->member;
    if (all->count++ == 0)
        *all = *one;
    if (!string_equals(all->function, one->function) || !string_equals(all->place, one->place))
        all->function = all->place = NULL;
    if (!string_equals(all->call, one->call))
        all->call = NULL;
    all->last_pid = MAX(all->last_pid, one->last_pid);
    vector_append(arena, &line->pids, (uint64_t)one->last_pid);
    if (entry->rank.number.known)
        vector_append(arena, &line->ranks, entry->rank.number.value);
}

static void add_member(struct report *report, struct line *line, bool with_pids)
{
    struct arena *arena = &report->arena;
    const struct job_member *draft = &line->member;
    struct job_member *member = vector_push(arena, &report->job.members);
    *member = (struct job_member){
        .state = draft->state,
        .count = draft->count,
        .pids = with_pids ? ranges_format(arena, &line->pids) : NULL,
        .ranks = ranges_format(arena, &line->ranks),
        .last_pid = draft->last_pid,
        .parent_pid = draft->parent_pid,
        .is_parent = draft->is_parent,
        .command = arena_string(arena, draft->command),
        .function = arena_string(arena, draft->function),
        .place = arena_string(arena, draft->place),
        .call = arena_string(arena, draft->call),
    };
    for (size_t i = 0; draft->is_parent && i < draft->thread_homes.count; i++)
        vector_append(arena, &member->thread_homes,
                      arena_string(arena, draft->thread_homes.items[i]));
}

static int compare_lines(const void *left, const void *right)
{
    const struct line *a = left;
    const struct line *b = right;
    return COMPARE(b->ranks.count > 0, a->ranks.count > 0)
               ?: COMPARE(a->member.state, b->member.state)
               ?: COMPARE(a->member.count, b->member.count)
                  ?: COMPARE(a->member.last_pid, b->member.last_pid);
}

static void record_members(const struct roster *roster, const struct roster_entry *lead,
                           struct report *report)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_MAP struct map by_group = {0};
    VECTOR(struct line) lines = {0};
    map_insert(&by_group, lead->group, NULL);
    vector_push(&scratch, &lines);
    vector_for_each (entry, &roster->entries) {
        bool added;
        struct map_entry *slot = map_insert(&by_group, entry->group, &added);
        if (added) {
            slot->index = lines.count;
            vector_push(&scratch, &lines);
        }
        struct line *line = &lines.items[slot->index];
        add_to_line(&scratch, line, entry);
        if (entry->member.last_pid == lead->member.parent_pid &&
            string_equals(entry->host, lead->host)) {
            line->member.is_parent = true;
            line->member.thread_homes = entry->member.thread_homes;
        }
    }
    qsort(lines.items + 1, lines.count - 1, sizeof *lines.items, compare_lines);
    vector_for_each (line, &lines)
        add_member(report, line, report->job.hosts == 1 || line->ranks.count == 0);
}

static bool is_rank_of_known_size(const struct roster_entry *entry)
{
    return entry->rank.number.known && (int64_t)entry->rank.number.value < entry->rank.size;
}

/*
 * How many ranks the hosts that have reports should run. Where the launcher does not say, each is
 * taken to run as many as the fullest, if that comes to the whole job.
 */
static uint64_t count_expected_ranks(const struct roster *roster, uint64_t size)
{
    AUTO_MAP struct map hosts = {0}; /* how many ranks each has */
    uint64_t stated = 0, fullest = 0;
    vector_for_each (entry, &roster->entries) {
        if (!is_rank_of_known_size(entry))
            continue;
        size_t count = ++map_insert_text(&hosts, slice_of(entry->host), NULL)->index;
        if (count == 1)
            stated += MIN((uint64_t)entry->rank.local_size, size);
        fullest = MAX(fullest, count);
    }
    return stated == 0 && hosts.count * fullest == size ? size : MIN(stated, size);
}

static void record_missing_ranks(const struct roster *roster, struct report *report)
{
    AUTO_VECTOR address_list present = {0};
    uint64_t size = 0;
    vector_for_each (entry, &roster->entries) {
        if (is_rank_of_known_size(entry)) {
            vector_append(NULL, &present, entry->rank.number.value);
            size = MAX(size, (uint64_t)entry->rank.size);
        }
    }
    uint64_t expected = count_expected_ranks(roster, size);
    report->job.missing_ranks = ranges_format_gaps(&report->arena, &present, size);
    report->job.missing_count = (int64_t)(size - MIN(present.count, size));
    report->job.lost_count = (int64_t)(expected - MIN(present.count, expected));
}

void roster_tell_lead(const struct roster *roster, size_t lead, struct report *report)
{
    AUTO_MAP struct map hosts = {0};
    const struct roster_entry *first = roster->entries.items;
    bool has_root = false;
    vector_for_each (entry, &roster->entries) {
        map_insert_text(&hosts, slice_of(entry->host), NULL);
        has_root |= entry->member.parent_pid == first->member.last_pid;
    }
    has_root &= hosts.count == 1 && !first->rank.number.known;

    uint64_t id = hash_string(hash_string(HASH_START, report->host), report->time);
    report->job = (struct job_summary){
        .id = arena_format(&report->arena, "%016" PRIx64,
                           hash_number(id, (uint64_t)report->process.pid)),
        .peers_stuck = report->job.peers_stuck,
        .root_pid = has_root ? first->member.last_pid : 0,
        .root_command = has_root ? arena_string(&report->arena, first->member.command) : NULL,
        .hosts = (int64_t)hosts.count,
    };
    record_members(roster, &roster->entries.items[lead], report);
    stacks_record(roster, &roster->entries.items[lead], report);
    record_missing_ranks(roster, report);
}

void roster_free(struct roster *roster)
{
    arena_free(&roster->arena);
}
