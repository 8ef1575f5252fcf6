/* Problems that are distinct by their stacks, and yet belong together. */
#include "base/hash.h"
#include "group/fleet.h"
#include "group/signature.h"

enum { MOST_RELATED = 8 };

static void add_tie(struct report *report, struct occurrence *occurrence, uint64_t key,
                    const char *reason, bool across_kinds)
{
    *vector_push(&report->arena, &occurrence->ties) =
        (struct tie){hash_string(key, reason), reason, across_kinds};
}

/* Where the signal struck: below the trampoline in a hang, and below the handler in a crash. */
static const char *struck_function(struct report *report)
{
    const struct thread *thread = report->diagnosis.subject;
    if (!thread || !report->signal.name)
        return NULL;
    const struct frame *first = NULL;
    vector_for_each (frame, &thread->frames)
        if (frame->trampoline)
            first = frame;
    string_list names = signature_of_frames(&report->arena, &thread->frames, first, 1);
    return names.count ? names.items[0] : NULL;
}

void ties_of_report(struct report *report, const char *path, struct occurrence *occurrence)
{
    enum cause cause = report->diagnosis.cause;
    uint64_t place = hash_string(HASH_START, report->host ?: path);
    if (cause == CAUSE_MAPPED_FILE_FAULT)
        add_tie(report, occurrence, place, "one outside cause: the disk behind their mapped files",
                false);
    if (cause == CAUSE_OUT_OF_MEMORY)
        add_tie(report, occurrence, place, "one outside cause: memory ran out in the same place",
                false);
    if (report->process.pid)
        add_tie(report, occurrence, hash_number(place, (uint64_t)report->process.pid),
                "a crash and a snapshot of the same process", true);

    const char *function = struck_function(report);
    if (function)
        add_tie(report, occurrence,
                hash_string(hash_string(HASH_START, report->signal.name), function),
                "the same fault, after which the handler hung", true);
    if (!report_is_first_hand(report) && string_equals(report->source.path, path))
        add_tie(report, occurrence, hash_string(HASH_START, path),
                "a crash and a snapshot in the same log", true);
}

static void relate(struct survey *survey, size_t from, size_t to, const char *reason)
{
    struct problem *problem = &survey->problems.items[from];
    const struct problem *other = &survey->problems.items[to];
    vector_for_each (known, &problem->related)
        if (known->fingerprint == other->fingerprint)
            return;
    if (problem->related.count < MOST_RELATED)
        *vector_push(&survey->arena, &problem->related) =
            (struct relation){other->fingerprint, other->title, reason};
}

/* One problem's part in a tie. */
struct end {
    struct tie tie;
    size_t problem;
    bool snapshot;
};

static int compare_ends(const void *left, const void *right)
{
    const struct end *a = left;
    const struct end *b = right;
    if (a->tie.key != b->tie.key)
        return COMPARE(a->tie.key, b->tie.key);
    return COMPARE(b->snapshot, a->snapshot) ?: COMPARE(a->problem, b->problem);
}

void survey_find_relations(struct survey *survey, const struct fleet *fleet)
{
    AUTO_VECTOR VECTOR(struct end) ends = {0};
    vector_for_each (occurrence, &fleet->occurrences)
        vector_for_each (tie, &occurrence->ties)
            vector_append(NULL, &ends,
                          ((struct end){*tie, occurrence->variant->problem, occurrence->snapshot}));
    vector_sort(&ends, compare_ends);

    /* Each end is tied to the first few of its key, among which the hangs come first. */
    const struct end *firsts[MOST_RELATED];
    size_t count = 0;
    vector_for_each (end, &ends) {
        if (end > ends.items && compare_ends(end, end - 1) == 0)
            continue;
        if (count > 0 && firsts[0]->tie.key != end->tie.key)
            count = 0;
        for (size_t i = 0; i < count; i++) {
            if (firsts[i]->problem != end->problem &&
                (!end->tie.across_kinds || firsts[i]->snapshot != end->snapshot)) {
                relate(survey, end->problem, firsts[i]->problem, end->tie.reason);
                relate(survey, firsts[i]->problem, end->problem, end->tie.reason);
            }
        }
        if (count < MOST_RELATED)
            firsts[count++] = end;
    }
}
