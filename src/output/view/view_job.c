/* The processes of a job, with those that are at the same place on one line. */
#include "output/view/view.h"

#include "base/text.h"

enum { MOST_LINES = 10, COLUMN_COUNT = 4, GAP = 3 };

const char *view_describe_who(struct arena *arena, const struct job_member *member)
{
    if (member->ranks)
        return arena_format(arena, "%s %s", member->count == 1 ? "rank" : "ranks", member->ranks);
    return arena_format(arena, "%s %s", member->count == 1 ? "pid" : "pids", member->pids ?: "");
}

const char *view_describe_doing(struct arena *arena, const struct job_member *member)
{
    static const char *const states[] = {
        [MEMBER_UNKNOWN] = "",       [MEMBER_CRASHED] = "crashed", [MEMBER_STUCK] = "stuck",
        [MEMBER_COMMUNICATING] = "", [MEMBER_WORKING] = "at work", [MEMBER_WAITING] = "waiting",
        [MEMBER_IDLE] = "idle",
    };
    const char *state = states[member->state];
    if (!member->call || !*state)
        return member->call ?: state;
    return arena_format(arena, "%s %s %s", state, member->state == MEMBER_CRASHED ? "with" : "in",
                        member->call);
}

/* A forked worker's innermost frame of the user's is only where its parent forked it. */
static bool shows_place(const struct job_member *member)
{
    return member->ranks || member->state <= MEMBER_STUCK || member->count == 1;
}

/* Beside ranks, launchers and helpers are no news. */
static bool is_listed(const struct job_summary *job, const struct job_member *member, bool full)
{
    return full || !job->members.items[0].ranks || member->ranks || member->state <= MEMBER_STUCK;
}

struct row {
    const char *who;
    const char *cells[COLUMN_COUNT];
};
typedef VECTOR(struct row) row_list;

static struct row row_of(struct arena *arena, const struct job_member *member)
{
    const char *who = view_describe_who(arena, member), *doing = view_describe_doing(arena, member);
    const char *function = shows_place(member) ? member->function : NULL;
    const char *place = shows_place(member) ? member->place : NULL;
    if (member->ranks)
        return (struct row){who, {function, place, doing}};
    return (struct row){who, {function, place, doing, member->command}};
}

static void add_rows(struct view *view, const row_list *rows)
{
    size_t widths[COLUMN_COUNT] = {0};
    vector_for_each (row, rows)
        for (size_t i = 0; i < COLUMN_COUNT; i++)
            widths[i] = MAX(widths[i], utf8_length(slice_of(row->cells[i])));
    vector_for_each (row, rows) {
        AUTO_BUFFER struct buffer text = {0};
        for (size_t i = 0; i < COLUMN_COUNT; i++) {
            buffer_add(&text, row->cells[i]);
            if (widths[i] > 0)
                buffer_add_repeated(&text, ' ',
                                    widths[i] + GAP - utf8_length(slice_of(row->cells[i])));
        }
        *vector_push(&view->arena, &view->processes) =
            (struct pair){row->who, arena_slice(&view->arena, slice_trim_end(buffer_slice(&text)))};
    }
}

void view_add_job(struct view *view, const struct report *report, bool full)
{
    struct arena *arena = &view->arena;
    const struct job_summary *job = &report->job;
    row_list rows = {0};
    size_t unlisted = 0;
    vector_for_each (member, &job->members) {
        if (!is_listed(job, member, full))
            continue;
        if (full || rows.count < MOST_LINES)
            vector_append(arena, &rows, row_of(arena, member));
        else
            unlisted += (size_t)member->count;
    }
    if (job->missing_ranks) {
        struct job_member missing = {
            .count = job->missing_count, .ranks = job->missing_ranks, .call = "no report"};
        vector_append(arena, &rows, row_of(arena, &missing));
    }
    add_rows(view, &rows);
    if (unlisted > 0)
        *vector_push(arena, &view->processes) =
            (struct pair){"…", arena_format(arena, "and %zu more (--full shows them)", unlisted)};
}
