/* What a problem's reports share and the rest do not: a version, a build, a host, a CPU. */
#include "base/hash.h"
#include "group/fleet.h"

#include <math.h>

enum { MOST_VALUES = 3, MOST_LIBRARIES = 3, MOST_FRAMES_SEARCHED = 16, SHORT_BUILD_ID = 12 };

/* A trait is worth telling if chance would line up a problem's reports like that less often. */
#define SURPRISING 0.02

struct value_count {
    const char *value;
    size_t count;
};

/* How often a name, and each of its values, occurs in a set of reports. */
struct tally {
    const char *name;
    size_t count;
    VECTOR(struct value_count) values;
};

struct census {
    VECTOR(struct tally) tallies;
    struct map positions; /* from a name to its tally, and from a name and a value to its count */
    struct arena arena;
};

static void add_trait(struct report *report, pair_list *traits, struct slice name,
                      const char *value)
{
    if (value && name.size > 0)
        pairs_set(&report->arena, traits, name, slice_of(value));
}

/* A library's build is its build id, or else the version in its file's name. */
static void add_library(struct report *report, pair_list *traits, const char *path)
{
    const struct loaded_module *module = report_find_module(report, path);
    struct slice file = slice_of(path_basename(path));
    struct slice version = slice_after(file, ".so.");
    struct slice name = slice_head(file, version.size ? file.size - version.size - 1 : file.size);
    if (module && module->build_id)
        add_trait(report, traits, name,
                  arena_format(&report->arena, "build %.*s", SHORT_BUILD_ID, module->build_id));
    else if (slice_contains(version, "."))
        add_trait(report, traits, name, arena_slice(&report->arena, version));
}

pair_list traits_of_report(struct report *report)
{
    pair_list traits = {0};
    const struct thread *thread = report->diagnosis.subject;
    size_t searched = thread ? MIN(thread->frames.count, MOST_FRAMES_SEARCHED) : 0;
    for (size_t i = 0; i < searched && traits.count < MOST_LIBRARIES; i++) {
        const struct frame *frame = &thread->frames.items[i];
        if (!frame->handler && (i == 0 || !string_equals(frame->module, frame[-1].module)))
            add_library(report, &traits, frame->module);
    }
    vector_for_each (runtime, &report->runtimes)
        add_trait(report, &traits, slice_of(runtime->name), runtime->version);
    add_trait(report, &traits, SLICE("host"), report->host);
    add_trait(report, &traits, SLICE("CPU"), report->process.cpu ?: report->process.arch);
    add_trait(report, &traits, SLICE("system"), report->process.os_version ?: report->process.os);
    return traits;
}

/* The strings are interned, so their addresses identify them. */
static uint64_t trait_key(const char *name, const char *value)
{
    return hash_number(hash_number(HASH_START, (uintptr_t)name), (uintptr_t)value);
}

static void census_count(struct census *census, const struct pair *trait)
{
    bool added;
    struct map_entry *entry = map_insert(&census->positions, trait_key(trait->name, NULL), &added);
    if (added) {
        entry->index = census->tallies.count;
        vector_push(&census->arena, &census->tallies)->name = trait->name;
    }
    struct tally *tally = &census->tallies.items[entry->index];
    entry = map_insert(&census->positions, trait_key(trait->name, trait->value), &added);
    if (added) {
        entry->index = tally->values.count;
        vector_push(&census->arena, &tally->values)->value = trait->value;
    }
    tally->count++;
    tally->values.items[entry->index].count++;
}

static struct census census_take(const struct occurrence *occurrences, size_t count)
{
    struct census census = {0};
    for (size_t i = 0; i < count; i++)
        vector_for_each (trait, &occurrences[i].traits)
            census_count(&census, trait);
    return census;
}

static void census_free(struct census *census)
{
    map_free(&census->positions);
    arena_free(&census->arena);
}

static size_t census_position(const struct census *census, const char *name, const char *value)
{
    return map_find(&census->positions, trait_key(name, value))->index;
}

static bool is_surprising(const struct tally *own, const struct tally *all,
                          const struct census *whole)
{
    size_t others = all->count - own->count;
    if (others == 0 || own->values.count > MOST_VALUES || own->count <= own->values.count)
        return false;
    size_t others_alike = 0;
    vector_for_each (value, &own->values)
        others_alike +=
            all->values.items[census_position(whole, own->name, value->value)].count - value->count;

    /* The first report with each value picked it, so only those after it are evidence. */
    double chance =
        pow((double)others_alike / (double)others, (double)(own->count - own->values.count));
    double few_values =
        all->values.count <= (size_t)2 * MOST_VALUES ? 1 : 1 / (double)all->values.count;
    return chance < SURPRISING * few_values;
}

static int compare_versions(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

/* Whether the problem occurs with every version from its oldest on. */
static bool has_all_later_versions(const struct shared_trait *trait, const struct tally *all)
{
    enum { MOST_VERSIONS = 256 };
    if (string_is_any(trait->name, "host", "CPU", "system") ||
        !char_is_digit(trait->values.items[0][0]) || all->values.count > MOST_VERSIONS)
        return false;
    size_t later = 0;
    vector_for_each (value, &all->values)
        later += strverscmp(value->value, trait->values.items[0]) >= 0;
    return later == trait->values.count;
}

static int compare_traits(const void *a, const void *b)
{
    return strcmp(((const struct shared_trait *)a)->name, ((const struct shared_trait *)b)->name);
}

static void find_shared(struct arena *arena, struct problem *problem,
                        const struct occurrence *members, const struct census *whole)
{
    AUTO(census_free) struct census census = census_take(members, problem->count.value);
    vector_for_each (own, &census.tallies) {
        const struct tally *all = &whole->tallies.items[census_position(whole, own->name, NULL)];
        if (2 * own->count <= problem->count.value || !is_surprising(own, all, whole))
            continue;
        struct shared_trait *trait = vector_push(arena, &problem->shared);
        trait->name = own->name;
        vector_for_each (value, &own->values)
            vector_append(arena, &trait->values, value->value);
        vector_sort(&trait->values, compare_versions);
        if (has_all_later_versions(trait, all))
            trait->since = trait->values.items[0];
    }
    vector_sort(&problem->shared, compare_traits);
}

void survey_find_shared_traits(struct survey *survey, const struct fleet *fleet)
{
    const struct occurrence *members = fleet->occurrences.items;
    AUTO(census_free) struct census whole = census_take(members, fleet->occurrences.count);
    vector_for_each (problem, &survey->problems) {
        if (problem->count.value > 1)
            find_shared(&survey->arena, problem, members, &whole);
        members += problem->count.value;
    }
}
