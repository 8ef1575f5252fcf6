/* Joins variants into problems, and puts those in order. */
#include "group/fingerprint.h"
#include "group/fleet.h"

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
        .fingerprint_version = FINGERPRINT_VERSION,
        .title = variant->title,
        .cause = cause_name(variant->cause),
        .count.known = true,
        .no_finding = true,
        .family = variant->family,
        .signature = variant->signature,
        .example = variant->example,
    };
}

/* The family under which a variant is indexed for those that assert the same. */
static const char *narrow_family(struct arena *arena, const struct variant *variant)
{
    return arena_format(arena, "%s: %s", variant->family, variant->condition);
}

/* Two assertions in one function are two problems. A report that names neither may join either. */
static size_t find_problem(struct survey *survey, struct stack_index *index,
                           const struct variant *variant)
{
    size_t found = stack_index_find(index, variant->family, &variant->signature);
    if (found == NO_STACK || !variant->condition)
        return found;
    size_t same =
        stack_index_find(index, narrow_family(&survey->arena, variant), &variant->signature);
    return same != NO_STACK || survey->problems.items[found].condition ? same : found;
}

static void add_variant(struct arena *arena, struct problem *problem, const struct variant *variant)
{
    problem->no_finding &= !variant->has_finding;
    problem->count.value += variant->count;
    problem->root_cause = problem->root_cause ?: root_cause_name(variant->root_cause);
    problem->condition = variant->condition ?: problem->condition;
    vector_append(arena, &problem->fingerprints, variant->fingerprint);
    *vector_push(arena, &problem->variants) = (struct problem_variant){
        variant->fingerprint, variant->title, variant->count, variant->signature};
}

/* From the most frequent down, each variant joins the problem of the earlier one most like it. */
static void join_variants(struct survey *survey, struct stack_index *index,
                          const variant_list *variants)
{
    vector_for_each (each, variants)
        stack_index_count(index, &(*each)->signature);
    vector_for_each (each, variants) {
        struct variant *variant = *each;
        variant->problem = find_problem(survey, index, variant);
        if (variant->problem == NO_STACK) {
            variant->problem = survey->problems.count;
            vector_append(NULL, &survey->problems, problem_led_by(variant));
        }
        add_variant(&survey->arena, &survey->problems.items[variant->problem], variant);
        stack_index_add(index, variant->family, &variant->signature, variant->problem);
        if (variant->condition)
            stack_index_add(index, narrow_family(&survey->arena, variant), &variant->signature,
                            variant->problem);
    }
}

static int compare_places(const struct report_place *a, const struct report_place *b)
{
    int order = strcmp(a->path, b->path) ?: COMPARE(a->line, b->line);
    if (order == 0)
        order = COMPARE(a->time_ms, b->time_ms) ?: COMPARE(a->pid, b->pid);
    return order ?: string_compare(a->host, b->host);
}

static int compare_occurrences(const void *left, const void *right)
{
    const struct occurrence *a = left;
    const struct occurrence *b = right;
    if (a->variant->problem != b->variant->problem)
        return COMPARE(a->variant->problem, b->variant->problem);
    return compare_places(&a->place, &b->place);
}

static void list_sources(struct survey *survey, const struct fleet *fleet)
{
    AUTO_MAP struct map listed = {0}; /* from an interned path to the last problem that has it */
    vector_for_each (occurrence, &fleet->occurrences) {
        struct problem *problem = &survey->problems.items[occurrence->variant->problem];
        vector_append(&survey->arena, &problem->places, occurrence->place);
        vector_for_each (path, &occurrence->paths) {
            struct map_entry *entry = map_insert(&listed, (uintptr_t)*path, NULL);
            if (EXCHANGE(entry->pointer, problem) != problem)
                vector_append(&survey->arena, &problem->sources, *path);
        }
    }
}

static int rank_of(const struct problem *problem)
{
    enum { NEW, PRESENT, GONE, NO_FINDING };
    if (problem->no_finding)
        return NO_FINDING;
    if (problem->status == STATUS_GONE)
        return GONE;
    return problem->status == STATUS_NEW ? NEW : PRESENT;
}

static int compare_problems(const void *left, const void *right)
{
    const struct problem *a = left;
    const struct problem *b = right;
    if (rank_of(a) != rank_of(b))
        return COMPARE(rank_of(a), rank_of(b));
    return COMPARE(b->count.value, a->count.value)
               ?: string_compare(a->fingerprint, b->fingerprint);
}

struct survey fleet_survey(struct fleet *fleet)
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
    survey_find_shared_traits(&survey, fleet);
    survey_find_relations(&survey, fleet);
    if (fleet->baseline)
        survey_compare(&survey, fleet, &index, fleet->baseline);
    survey_find_times(&survey, fleet);
    vector_sort(&survey.problems, compare_problems);
    return survey;
}
