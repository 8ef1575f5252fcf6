/* Compares the problems with an earlier run's, and lets those that live on keep their history. */
#include "group/fleet.h"

static struct problem *find_by_fingerprint(struct survey *survey, const struct fleet *fleet,
                                           const char *fingerprint)
{
    const struct map_entry *entry = map_find_text(&fleet->variants, slice_of(fingerprint));
    const struct variant *variant = entry ? entry->pointer : NULL;
    return variant ? &survey->problems.items[variant->problem] : NULL;
}

/* Returns whether it is one. A hang is new though a healthy snapshot once had its stack. */
static bool add_ancestor(struct survey *survey, struct problem *problem,
                         const struct problem *earlier)
{
    if (!problem || (earlier->no_finding && !problem->no_finding))
        return false;
    vector_for_each (known, &problem->ancestors)
        if (*known == earlier)
            return true;
    vector_append(&survey->arena, &problem->ancestors, earlier);
    return true;
}

/* Finds the problems that an earlier one lives on in: by a fingerprint, or else by its stack. */
static bool find_heirs(struct survey *survey, const struct fleet *fleet, struct stack_index *index,
                       const struct problem *earlier)
{
    bool found =
        add_ancestor(survey, find_by_fingerprint(survey, fleet, earlier->fingerprint), earlier);
    vector_for_each (fingerprint, &earlier->fingerprints)
        found |= add_ancestor(survey, find_by_fingerprint(survey, fleet, *fingerprint), earlier);
    if (found)
        return true;
    size_t similar = stack_index_find(index, earlier->family, &earlier->signature);
    if (similar == NO_STACK)
        return false;
    struct problem *heir = &survey->problems.items[similar];
    if (heir->condition && earlier->condition &&
        !string_equals(heir->condition, earlier->condition))
        return false;
    return add_ancestor(survey, heir, earlier);
}

static void add_gone(struct survey *survey, const struct problem *earlier)
{
    struct problem *gone = vector_push(NULL, &survey->problems);
    *gone = (struct problem){
        .fingerprint = earlier->fingerprint,
        .fingerprint_version = earlier->fingerprint_version,
        .title = earlier->title,
        .cause = earlier->cause,
        .root_cause = earlier->root_cause,
        .count = KNOWN(0),
    };
    add_ancestor(survey, gone, earlier);
}

static enum problem_status status_of(const struct problem *problem)
{
    if (problem->count.value == 0)
        return STATUS_GONE;
    if (problem->no_finding)
        return STATUS_NO_FINDING;
    return problem->ancestors.count > 0 ? STATUS_STILL_THERE : STATUS_NEW;
}

void survey_compare(struct survey *survey, const struct fleet *fleet, struct stack_index *index,
                    const struct survey *baseline)
{
    /* Fingerprints of version 1 were looked up while each report was at hand. */
    AUTO_MAP struct map recalled = {0};
    vector_for_each (occurrence, &fleet->occurrences) {
        vector_for_each (earlier, &occurrence->recalled) {
            add_ancestor(survey, &survey->problems.items[occurrence->variant->problem], *earlier);
            map_insert(&recalled, (uintptr_t)*earlier, NULL);
        }
    }
    vector_for_each (earlier, &baseline->problems) {
        if (earlier->status == STATUS_GONE || map_find(&recalled, (uintptr_t)earlier))
            continue;
        if (!find_heirs(survey, fleet, index, earlier) && !earlier->no_finding)
            add_gone(survey, earlier);
    }

    survey->has_baseline = true;
    vector_for_each (problem, &survey->problems) {
        problem->status = status_of(problem);
        vector_for_each (earlier, &problem->ancestors)
            problem->baseline_count += (int64_t)(*earlier)->count.value;
    }
}
