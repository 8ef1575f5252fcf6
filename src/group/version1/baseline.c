#include "group/version1/baseline.h"

#include "base/clock.h"
#include "base/debug.h"
#include "group/version1/fingerprint.h"

static uint64_t hash_in(const char *fingerprint)
{
    return strtoull(fingerprint, NULL, 16);
}

struct v1_baseline v1_baseline_index(const struct survey *survey)
{
    struct v1_baseline baseline = {0};
    vector_for_each (problem, &survey->problems) {
        if (problem->fingerprint_version > 1 || problem->status == STATUS_GONE)
            continue;
        map_insert(&baseline.problems, hash_in(problem->fingerprint), NULL)->pointer = problem;
        vector_for_each (fingerprint, &problem->fingerprints)
            map_insert(&baseline.problems, hash_in(*fingerprint), NULL)->pointer = problem;
        if (problem->signature.count == 0 && problem->family)
            vector_append(NULL, &baseline.stackless, problem);
    }
    return baseline;
}

static const struct problem *look_up(const struct v1_baseline *baseline, uint64_t hash)
{
    const struct map_entry *entry = map_find(&baseline->problems, hash);
    return entry ? entry->pointer : NULL;
}

/* Whether the report can be one of those that the problem was made of. */
static bool was_counted_in(const struct problem *problem, const struct report *report,
                           const char *path)
{
    int64_t time;
    int64_t last;
    if (clock_parse(report->time, &time))
        return clock_parse(problem->last_seen, &last) && time <= last;
    return string_list_contains(&problem->sources, path);
}

static void add_found(problem_list *found, struct report *report, const struct problem *problem,
                      const char *how)
{
    if (!problem)
        return;
    vector_for_each (known, found)
        if (*known == problem)
            return;
    debug("baseline", "%s was %s in version 1, by %s", report->fingerprint, problem->fingerprint,
          how);
    vector_append(&report->arena, found, problem);
}

/* These hashed the title too, which only the baseline still has as it was. */
static void find_by_words(problem_list *found, const struct v1_baseline *baseline,
                          struct report *report)
{
    vector_for_each (each, &baseline->stackless) {
        uint64_t hash = v1_hash_words(report, (*each)->family, (*each)->title);
        if (look_up(baseline, hash) == *each)
            add_found(found, report, *each, "its words");
    }
}

/*
 * Version 1 may have missed a deadlock, and hashed an idle thread in its place. Every later hang of
 * that program has the same idle thread, so this holds only for the very reports that it read.
 */
static void find_by_other_threads(problem_list *found, const struct v1_baseline *baseline,
                                  struct report *report, const char *path)
{
    hash_list hashes = v1_remote_candidates(report);
    vector_for_each (hash, &hashes) {
        const struct problem *problem = look_up(baseline, *hash);
        if (problem && was_counted_in(problem, report, path))
            add_found(found, report, problem, "another thread");
    }
}

problem_list v1_baseline_find(const struct v1_baseline *baseline, struct report *report,
                              const char *path)
{
    problem_list found = {0};
    if (baseline->problems.count == 0)
        return found;

    if (report->fingerprint_v1)
        add_found(&found, report, look_up(baseline, hash_in(report->fingerprint_v1)),
                  "its saved fingerprint");
    hash_list hashes = found.count == 0 ? v1_candidates(report) : (hash_list){0};
    vector_for_each (hash, &hashes)
        add_found(&found, report, look_up(baseline, *hash), "its stack");
    if (found.count == 0 && v1_may_go_by_words(report))
        find_by_words(&found, baseline, report);
    if (found.count == 0)
        find_by_other_threads(&found, baseline, report, path);
    return found;
}

void v1_baseline_free(struct v1_baseline *baseline)
{
    map_free(&baseline->problems);
    vector_free(&baseline->stackless);
}
