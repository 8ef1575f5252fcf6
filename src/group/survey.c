#include "group/survey.h"

#include "report/fields.h"
#include "report/packed.h"

static const char *const status_names[] = {
    [STATUS_NEW] = "new",
    [STATUS_STILL_THERE] = "still-there",
    [STATUS_GONE] = "gone",
    [STATUS_NO_FINDING] = "no-finding",
};

static const struct field shared_trait_fields[] = {
    FIELD(shared_trait, name, TEXT, "A runtime, a library, host, CPU or system."),
    FIELD(shared_trait, values, TEXTS, "The only values with which the problem occurs."),
    FIELD(shared_trait, since, TEXT, "The oldest of them, if all other versions seen are older."),
};
static const struct record shared_trait_record = RECORD(shared_trait);

static const struct field relation_fields[] = {
    FIELD(relation, fingerprint, TEXT, "The other problem's."),
    FIELD(relation, title, TEXT, "Its title."),
    FIELD(relation, reason, TEXT, "What ties the two together."),
};
static const struct record relation_record = RECORD(relation);

static const struct field period_fields[] = {
    FIELD(period, start, TEXT, "When the period begins."),
    FIELD(period, count, INTEGER, "How many reports fall in it."),
};
static const struct record period_record = RECORD(period);

static const struct field problem_fields[] = {
    FIELD(problem, fingerprint, TEXT, "The most frequent fingerprint among its reports."),
    FIELD(problem, fingerprint_version, INTEGER, "That of its fingerprints; 1 if left out."),
    FIELD(problem, title, TEXT, "The problem in one line."),
    FIELD(problem, cause, TEXT, "The cause of its example."),
    FIELD(problem, root_cause, TEXT, "The root cause, where any of its variants shows one."),
    FIELD(problem, count, NUMBER, "How many reports it has."),
    FIELD(problem, no_finding, FLAG, "Its reports are snapshots that show nothing wrong."),
    FIELD(problem, status, CHOICE, "Against the baseline.", CHOICES(status_names)),
    FIELD(problem, baseline_count, INTEGER, "How many reports it had in the baseline."),
    FIELD(problem, first_seen, TEXT, "The time of its first report, here or in the baseline."),
    FIELD(problem, last_seen, TEXT, "The time of its last."),
    FIELD(problem, over_time, RECORDS, "Its counts over time.", .record = &period_record),
    FIELD(problem, shared, RECORDS, "What only its reports share.", .record = &shared_trait_record),
    FIELD(problem, related, RECORDS, "Problems tied to this one.", .record = &relation_record),
    FIELD(problem, fingerprints, TEXTS, "Every fingerprint that it joins."),
    FIELD(problem, sources, TEXTS, "The files in which it occurs."),
    FIELD(problem, family, TEXT, "Problems of different families are never joined."),
    FIELD(problem, signature, TEXTS, "The frames by which it is compared."),
    FIELD(problem, condition, TEXT, "That of the assertion that failed."),
};
const struct record problem_record = RECORD(problem);

void survey_free(struct survey *survey)
{
    vector_free(&survey->problems);
    arena_free(&survey->arena);
}

size_t survey_count(const struct survey *survey, enum problem_status status)
{
    size_t count = 0;
    vector_for_each (problem, &survey->problems)
        count += problem->status == status;
    return count;
}

struct report *problem_example(const struct problem *problem)
{
    return problem->example.size ? report_unpack(problem->example) : NULL;
}

const char *shared_trait_phrase(struct arena *arena, const struct shared_trait *trait)
{
    if (trait->since)
        return arena_format(arena, "only since %s %s", trait->name, trait->since);
    const char *phrase = arena_format(
        arena, "only %s %s", string_is_any(trait->name, "host", "CPU", "system") ? "on" : "with",
        trait->name);
    vector_for_each (value, &trait->values)
        phrase = arena_format(arena, "%s%s%s", phrase, value == trait->values.items ? " " : " or ",
                              *value);
    return phrase;
}

const char *problem_status_name(enum problem_status status)
{
    return status_names[status];
}
