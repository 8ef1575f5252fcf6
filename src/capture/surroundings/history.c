#include "capture/surroundings/history.h"

#include "base/clock.h"
#include "capture/surroundings/kernel_files.h"

enum {
    STEPS_TO_LIMIT = 32,
    MOST_MARKS = STEPS_TO_LIMIT / 2,
    RIPPLES_TO_STEP = 8,
};

struct share {
    pid_t pid;
    uint64_t size;
    uint64_t inherited; /* how much of that it got from its parent, in a fork */
};

struct mark {
    int64_t at; /* the last time that the use was no higher */
    uint64_t used;
    VECTOR(struct share) shares; /* by pid */
};

static struct share measure(pid_t pid)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice status = proc_read(&scratch, pid, "status");
    struct share share = {.pid = pid};
    static const char *const parts[] = {"RssAnon:", "RssShmem:", "VmSwap:"};
    array_for_each (part, parts)
        share.size += kernel_number(status, *part).value;
    struct proc_stat stat;
    if (proc_read_stat(pid, &stat) && (stat.flags & PROC_FORKED_WITHOUT_EXEC))
        share.inherited = share.size - MIN(share.size, stat.page_faults * (uint64_t)getpagesize());
    return share;
}

static int compare_pids(const void *a, const void *b)
{
    return COMPARE(((const struct share *)a)->pid, ((const struct share *)b)->pid);
}

void history_mark(struct history *history, const struct moment *now)
{
    if (history->marks.count == MOST_MARKS) {
        vector_free(&history->marks.items[0].shares);
        vector_remove(&history->marks, 0, 1);
    }
    struct mark mark = {.at = now->at, .used = now->used};
    map_for_each (entry, now->processes)
        vector_append(NULL, &mark.shares, measure((pid_t)entry->number));
    vector_sort(&mark.shares, compare_pids);
    vector_append(NULL, &history->marks, mark);
}

void history_unmark(struct history *history)
{
    vector_free(&history->marks.items[--history->marks.count].shares);
}

bool history_wants_mark(struct history *history, const struct moment *now)
{
    uint64_t step = now->limit / STEPS_TO_LIMIT;
    struct mark *last = vector_last(&history->marks);
    if (!last || now->used >= last->used + step || now->used + step <= last->used)
        return true;
    if (now->used <= last->used + step / RIPPLES_TO_STEP)
        last->at = now->at;
    return false;
}

void history_free(struct history *history)
{
    vector_for_each (mark, &history->marks)
        vector_free(&mark->shares);
    vector_free(&history->marks);
}

static const struct share *find_share(const struct mark *mark, pid_t pid)
{
    if (mark->shares.count == 0)
        return NULL;
    return bsearch(&(struct share){pid}, mark->shares.items, mark->shares.count,
                   sizeof(struct share), compare_pids);
}

/* The size that a process had at an earlier mark, or began with. */
static uint64_t size_at(const struct mark *mark, const struct share *later)
{
    const struct share *earlier = find_share(mark, later->pid);
    return earlier ? earlier->size : later->inherited;
}

/* The process that grew most, if the processes account for most of what the group grew; or 0. */
static pid_t find_grower(const struct mark *from, const struct mark *to)
{
    pid_t grower = 0;
    uint64_t most = 0, total = 0;
    vector_for_each (share, &to->shares) {
        uint64_t gain = share->size - MIN(share->size, size_at(from, share));
        total += gain;
        if (gain > most) {
            most = gain;
            grower = share->pid;
        }
    }
    return total >= (to->used - from->used) / 2 ? grower : 0;
}

struct growth history_last_growth(const struct history *history, uint64_t limit)
{
    if (history->marks.count == 0)
        return (struct growth){0};
    const struct mark *first = history->marks.items, *end = vector_last(&history->marks);
    while (end > first && end[-1].used >= end->used)
        end--;
    /* The last mark may have been made out of turn, and say too little by itself. */
    const struct mark *start = end;
    while (start > first && start[-1].used < start->used &&
           end->used - start->used < limit / STEPS_TO_LIMIT)
        start--;
    if (start == end)
        return (struct growth){0};

    pid_t grower = find_grower(start, end);
    while (start > first && start[-1].used < start->used && find_grower(start - 1, start) == grower)
        start--;
    int64_t duration_ms = MAX(end->at - start->at, 1);
    struct growth growth = {
        .duration_ms = duration_ms,
        .group_before = KNOWN(start->used),
        .group_after = KNOWN(end->used),
        .bytes_per_second = KNOWN((end->used - start->used) * SECOND_MS / (uint64_t)duration_ms),
        .pid = grower,
    };
    const struct share *share = find_share(end, grower);
    if (share) {
        growth.before = KNOWN(size_at(start, share));
        growth.after = KNOWN(share->size);
    }
    return growth;
}
