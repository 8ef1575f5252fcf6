/* Joins variants into problems, and compares those with a baseline's. */
#include "group/fleet.h"
#include "group/similarity.h"

typedef VECTOR(struct variant *) variant_list;

static int compare_variants(const void *left, const void *right)
{
    const struct variant *a = *(struct variant *const *)left;
    const struct variant *b = *(struct variant *const *)right;
    if (a->count != b->count)
        return COMPARE(b->count, a->count);
    return COMPARE(b->merit, a->merit) ?: strcmp(a->fingerprint, b->fingerprint);
}

static struct problem problem_led_by(const struct variant *variant)
{
    return (struct problem){
        .fingerprint = variant->fingerprint,
        .title = variant->title,
        .cause = cause_name(variant->cause),
        .count.known = true,
        .family = variant->family,
        .signature = variant->signature,
        .example = variant->example,
    };
}

/* From the most frequent down, each variant joins the problem of the earlier one most like it. */
static void join_variants(struct survey *survey, struct stack_index *index,
                          const variant_list *variants)
{
    vector_for_each (each, variants)
        stack_index_count(index, &(*each)->signature);
    vector_for_each (each, variants) {
        struct variant *variant = *each;
        variant->problem = stack_index_find(index, variant->family, &variant->signature);
        if (variant->problem == NO_STACK) {
            variant->problem = survey->problems.count;
            vector_append(NULL, &survey->problems, problem_led_by(variant));
        }
        struct problem *problem = &survey->problems.items[variant->problem];
        problem->count.value += variant->count;
        vector_append(&survey->arena, &problem->fingerprints, variant->fingerprint);
        stack_index_add(index, variant->family, &variant->signature, variant->problem);
    }
}

static int compare_occurrences(const void *left, const void *right)
{
    const struct occurrence *a = left;
    const struct occurrence *b = right;
    if (a->variant->problem != b->variant->problem)
        return COMPARE(a->variant->problem, b->variant->problem);
    return strcmp(a->path, b->path) ?: COMPARE(a->time_ms, b->time_ms);
}

static void list_sources(struct survey *survey, const struct fleet *fleet)
{
    vector_for_each (occurrence, &fleet->occurrences) {
        string_list *sources = &survey->problems.items[occurrence->variant->problem].sources;
        if (sources->count == 0 || *vector_last(sources) != occurrence->path)
            vector_append(&survey->arena, sources, occurrence->path);
    }
}

static bool mark_by_fingerprint(struct survey *survey, const struct fleet *fleet,
                                const char *fingerprint)
{
    const struct map_entry *entry = map_find_text(&fleet->variants, slice_of(fingerprint));
    if (!entry)
        return false;
    const struct variant *variant = entry->pointer;
    survey->problems.items[variant->problem].status = STATUS_STILL_THERE;
    return true;
}

/* Marks the problems that an earlier one lives on in: by a fingerprint, or else by its stack. */
static bool mark_survivors(struct survey *survey, const struct fleet *fleet,
                           struct stack_index *index, const struct problem *earlier)
{
    bool survives = mark_by_fingerprint(survey, fleet, earlier->fingerprint);
    vector_for_each (fingerprint, &earlier->fingerprints)
        survives |= mark_by_fingerprint(survey, fleet, *fingerprint);
    size_t similar =
        survives ? NO_STACK : stack_index_find(index, earlier->family, &earlier->signature);
    if (similar != NO_STACK)
        survey->problems.items[similar].status = STATUS_STILL_THERE;
    return survives || similar != NO_STACK;
}

static void compare_with_baseline(struct survey *survey, const struct fleet *fleet,
                                  struct stack_index *index, const struct survey *baseline)
{
    survey->has_baseline = true;
    vector_for_each (problem, &survey->problems)
        problem->status = STATUS_NEW;
    vector_for_each (earlier, &baseline->problems) {
        if (earlier->status == STATUS_GONE || mark_survivors(survey, fleet, index, earlier))
            continue;
        *vector_push(NULL, &survey->problems) = (struct problem){
            .fingerprint = earlier->fingerprint,
            .title = earlier->title,
            .cause = earlier->cause,
            .count = KNOWN(0),
            .status = STATUS_GONE,
            .first_seen = earlier->first_seen,
            .last_seen = earlier->last_seen,
        };
    }
}

static int compare_problems(const void *left, const void *right)
{
    const struct problem *a = left;
    const struct problem *b = right;
    return COMPARE(b->count.value, a->count.value)
               ?: string_compare(a->fingerprint, b->fingerprint);
}

struct survey fleet_survey(struct fleet *fleet, const struct survey *baseline)
{
    AUTO_VECTOR variant_list variants = {0};
    map_for_each (entry, &fleet->variants)
        vector_append(NULL, &variants, entry->pointer);
    vector_sort(&variants, compare_variants);

    struct survey survey = {.reports = fleet->occurrences.count};
    AUTO_STACK_INDEX struct stack_index index = {0};
    join_variants(&survey, &index, &variants);

    vector_sort(&fleet->occurrences, compare_occurrences);
    list_sources(&survey, fleet);
    survey_find_times(&survey, fleet);
    survey_find_shared_traits(&survey, fleet);
    survey_find_relations(&survey, fleet);
    if (baseline)
        compare_with_baseline(&survey, fleet, &index, baseline);
    vector_sort(&survey.problems, compare_problems);
    return survey;
}
