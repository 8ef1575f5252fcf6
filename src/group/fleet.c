#include "group/fleet.h"

#include "base/clock.h"
#include "base/memory.h"
#include "group/fingerprint.h"
#include "group/signature.h"
#include "group/site.h"
#include "report/packed.h"

enum { SIGNATURE_LENGTH = 32, EXAMPLE_FRAMES = 64, EXAMPLE_THREADS = 8 };

static const char *intern(struct fleet *fleet, const char *text)
{
    return text ? map_insert_text(&fleet->strings, slice_of(text), NULL)->text.data : NULL;
}

static void intern_list(struct fleet *fleet, string_list *kept, const string_list *texts)
{
    if (kept->capacity < texts->count)
        *kept = (string_list){arena_array(&fleet->arena, texts->count, sizeof(char *)),
                              .capacity = texts->count};
    for (kept->count = 0; kept->count < texts->count; kept->count++)
        kept->items[kept->count] = intern(fleet, texts->items[kept->count]);
}

static void describe_stack(struct report *report, struct variant *offer)
{
    /* Only the fingerprint can tell for a cycle, and for a process that the kernel killed. */
    const struct diagnosis *diagnosis = &report->diagnosis;
    if (!diagnosis->subject || diagnosis->cycle.count > 0 || report->surroundings.memory.oom_killed)
        return;
    /* A failed assertion names its problem itself, whoever called it. */
    size_t length = diagnosis->cause == CAUSE_ASSERTION ? 1 : SIGNATURE_LENGTH;
    offer->signature = signature_of_thread(&report->arena, report, diagnosis->subject, length);
}

/*
 * An example gains by each named frame and line, much if inquest saw the process itself, and most
 * if it shows the root cause.
 */
static int64_t merit_of(const struct report *report)
{
    const struct thread *thread = report->diagnosis.subject;
    int64_t merit = report_is_first_hand(report) ? 2 * SIGNATURE_LENGTH : 0;
    for (size_t i = 0; thread && i < MIN(thread->frames.count, SIGNATURE_LENGTH); i++)
        merit += (thread->frames.items[i].function != NULL) + (thread->frames.items[i].line != 0);
    if (report->diagnosis.root_cause != ROOT_CAUSE_NONE)
        merit += 4 * SIGNATURE_LENGTH;
    return merit + report->diagnosis.confidence;
}

static void cut_down(struct report *report)
{
    size_t kept = 0;
    vector_for_each (thread, &report->threads) {
        if ((!thread->failing && thread != report->diagnosis.subject) || kept == EXAMPLE_THREADS)
            continue;
        if (thread->frames.count > EXAMPLE_FRAMES) {
            thread->frames.items[EXAMPLE_FRAMES - 1].omitted_after +=
                (int64_t)thread->frames.count - EXAMPLE_FRAMES;
            thread->frames.count = EXAMPLE_FRAMES;
        }
        report->threads.items[kept++] = *thread;
    }
    report->threads.count = kept;
    report->modules.count = 0;
}

static int compare_slices(struct slice a, struct slice b)
{
    return COMPARE(a.size, b.size) ?: memcmp(a.data, b.data, a.size);
}

/* Between equals the bytes decide, so that the order of the input does not. */
static bool is_better_example(const struct variant *offer, const struct variant *known)
{
    if (offer->merit != known->merit)
        return offer->merit > known->merit;
    return compare_slices(offer->example, known->example) > 0;
}

/* `offer` is a variant with one report, whose strings are not interned yet. */
static struct variant *merge_variant(struct fleet *fleet, const struct variant *offer)
{
    struct map_entry *entry = map_insert_text(&fleet->variants, slice_of(offer->fingerprint), NULL);
    if (!entry->pointer)
        entry->pointer = arena_new(&fleet->arena, struct variant);
    struct variant *variant = entry->pointer;
    variant->has_finding |= offer->has_finding;
    if (variant->count++ > 0 && !is_better_example(offer, variant))
        return variant;

    variant->fingerprint = entry->text.data;
    variant->title = intern(fleet, offer->title);
    variant->family = intern(fleet, offer->family);
    variant->condition = intern(fleet, offer->condition);
    variant->cause = offer->cause;
    variant->root_cause = offer->root_cause;
    variant->merit = offer->merit;
    intern_list(fleet, &variant->signature, &offer->signature);
    char *example = xreallocarray((char *)variant->example.data, offer->example.size, 1);
    variant->example = (struct slice){memcpy(example, offer->example.data, offer->example.size),
                                      offer->example.size};
    return variant;
}

static void keep_occurrence(struct fleet *fleet, struct occurrence occurrence,
                            const struct variant *offer)
{
    pthread_mutex_lock(&fleet->mutex);
    struct occurrence *kept = vector_push(NULL, &fleet->occurrences);
    *kept = (struct occurrence){merge_variant(fleet, offer), occurrence.place,
                                .snapshot = occurrence.snapshot};
    kept->place.path = intern(fleet, occurrence.place.path);
    kept->place.host = intern(fleet, occurrence.place.host);
    intern_list(fleet, &kept->paths, &occurrence.paths);
    vector_for_each (trait, &occurrence.traits)
        vector_append(&fleet->arena, &kept->traits,
                      ((struct pair){intern(fleet, trait->name), intern(fleet, trait->value)}));
    vector_for_each (tie, &occurrence.ties)
        vector_append(&fleet->arena, &kept->ties, *tie);
    vector_for_each (earlier, &occurrence.recalled)
        vector_append(&fleet->arena, &kept->recalled, *earlier);
    pthread_mutex_unlock(&fleet->mutex);
}

void fleet_set_baseline(struct fleet *fleet, const struct survey *baseline)
{
    fleet->baseline = baseline;
    fleet->v1_baseline = v1_baseline_index(baseline);
}

void fleet_add(struct fleet *fleet, struct report *report, const string_list *paths)
{
    const char *path = paths->items[0];
    struct occurrence occurrence = {
        .place = {.path = path, .host = report->host, .pid = report->process.pid},
        .paths = *paths,
        .snapshot = report_is_snapshot(report),
        .traits = traits_of_report(report),
        .recalled = v1_baseline_find(&fleet->v1_baseline, report, path),
    };
    clock_parse(report->time, &occurrence.place.time_ms);
    if (string_equals(report->source.path, path)) /* a saved report has its log's line */
        occurrence.place.line = report->source.line;
    ties_of_report(report, path, &occurrence);
    struct variant offer = {
        .fingerprint = report->fingerprint,
        .title = report->diagnosis.title,
        .family = fingerprint_family(report),
        .condition = site_condition(&report->arena, report),
        .cause = report->diagnosis.cause,
        .root_cause = report->diagnosis.root_cause,
        .has_finding = !report_has_no_finding(report),
        .merit = merit_of(report),
    };
    describe_stack(report, &offer);

    AUTO_BUFFER struct buffer example = {0};
    cut_down(report);
    report_pack(&example, report);
    offer.example = buffer_slice(&example);
    keep_occurrence(fleet, occurrence, &offer);
}

void fleet_free(struct fleet *fleet)
{
    map_for_each (entry, &fleet->variants)
        free((char *)((struct variant *)entry->pointer)->example.data);
    map_free(&fleet->variants);
    map_free(&fleet->strings);
    v1_baseline_free(&fleet->v1_baseline);
    vector_free(&fleet->occurrences);
    arena_free(&fleet->arena);
}
