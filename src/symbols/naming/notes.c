#include "symbols/naming/notes.h"

#include "base/text.h"
#include "names/roles.h"
#include "symbols/files/download.h"

/* How the note begins, so that one in a saved report can be found again. */
#define NO_SYMBOLS "No symbols for "
#define NO_LINES "No source lines for "

enum { MOST_NAMED_MODULES = 3 };

static const char *const explanations[GAP_REASON_COUNT] = {
    [GAP_STRIPPED_OWN] = "no debug information: build with -g, or give debug files with --symbols",
    [GAP_STRIPPED_SYSTEM] = "no debug information: install the -dbgsym or -debuginfo package",
    [GAP_STRIPPED_OTHER] = "shipped without them",
    [GAP_REPLACED] =
        "replaced or deleted since it was loaded: give the file that ran with --symbols DIR",
    [GAP_MISSING] = "not on this machine: use --symbols DIR or --sysroot DIR",
    [GAP_CHANGED] = "the file here is from another build: give the one that ran with --symbols "
                    "DIR or --sysroot DIR",
    [GAP_UNCONFIRMED] = "nothing shows that the file here is the same build: if it is, give it "
                        "with --symbols",
};

/* What the frames that the report is about still lack. */
struct lack {
    bool names, lines, name_at_fault;
};

static struct lack find_lack(const struct module_sightings *group)
{
    struct lack lack = {0};
    vector_for_each (sighting, &group->list) {
        const struct frame *frame = sighting->frame;
        lack.names |= sighting->relevant && !frame->function;
        lack.lines |= sighting->relevant && !frame->line && !frame_is_startup(frame);
        lack.name_at_fault |= sighting->faulted && !frame->function;
    }
    return lack;
}

static enum gap_reason find_reason(const struct module_sightings *group, enum identity identity)
{
    if (identity == IDENTITY_MISSING)
        return GAP_MISSING;
    if (identity == IDENTITY_CHANGED)
        return GAP_CHANGED;
    if (identity == IDENTITY_UNCONFIRMED)
        return GAP_UNCONFIRMED;
    const struct module *module = group->list.items[0].module;
    if (group->listed && group->listed->replaced && module && !module_file(module)->mapped)
        return GAP_REPLACED;
    if (string_starts_with_any(group->path, "/usr/", "/lib", "/bin/", "/sbin/") &&
        !string_starts_with(group->path, "/usr/local/") &&
        !string_contains(group->path, "/site-packages/"))
        return GAP_STRIPPED_SYSTEM;
    return group->list.items[0].frame->role == ROLE_USER ? GAP_STRIPPED_OWN : GAP_STRIPPED_OTHER;
}

static bool is_worth_telling(const struct module_sightings *group, struct lack lack,
                             enum gap_reason reason, bool matters)
{
    enum role role = group->list.items[0].frame->role;
    if (!matters)
        return lack.name_at_fault && role != ROLE_SYSTEM;
    /* Lines of somebody else's code are missed only where the user can get them. */
    return lack.names || (lack.lines && role != ROLE_SYSTEM && reason != GAP_MISSING &&
                          reason != GAP_STRIPPED_OTHER);
}

void gaps_add_module(struct symbol_gaps *gaps, struct report *report,
                     const struct module_sightings *group, enum identity found, bool matters)
{
    struct module *module = group->list.items[0].module;
    const char *problem = module ? module_problem(module) : NULL;
    if (problem)
        report_add_note(report, "Some symbols could not be read: %s.", problem);

    struct lack lack = find_lack(group);
    enum gap_reason reason = find_reason(group, found);
    /* A name in brackets, such as [vdso], has no file that could be given. */
    if (!is_worth_telling(group, lack, reason, matters) || *group->path == '[' ||
        (module && module_has_dwarf(module)))
        return;

    const char *listed_id = group->listed ? group->listed->build_id : NULL;
    const char *build_id = module ? module_build_id(module) : listed_id;
    vector_append(&report->arena, &gaps->paths[reason], group->path);
    gaps->names |= lack.names;
    gaps->downloadable |= build_id && reason != GAP_STRIPPED_OTHER;
}

void gaps_add_changed(struct symbol_gaps *gaps, struct report *report, const struct module_set *set)
{
    string_list *changed = &gaps->paths[GAP_CHANGED];
    vector_for_each (module, &report->modules) {
        const struct candidates *candidates =
            module->path ? module_set_known_candidates(set, module->path, module->build_id) : NULL;
        if (!candidates || !candidates->changed || module_set_find(set, module->path, 0) ||
            string_list_contains(changed, module->path))
            continue;
        vector_append(&report->arena, changed, module->path);
        gaps->names = true;
    }
}

/* A file that has to be found is given by its path, where there is room. */
static void add_modules(struct buffer *note, const string_list *paths, enum gap_reason reason)
{
    AUTO_VECTOR string_list names = {0};
    bool whole = paths->count == 1 && reason >= GAP_MISSING;
    vector_for_each (path, paths)
        vector_append(NULL, &names, whole ? *path : path_basename(*path));
    text_add_list(note, &names, MOST_NAMED_MODULES);
}

static void add_download_advice(struct buffer *note, struct module_set *set)
{
    const char *problem = finder_download_problem(module_set_finder(set));
    if (problem)
        buffer_format(note, " No download: %s.", problem);
    else if (!download_is_configured())
        buffer_add(note, " A server in DEBUGINFOD_URLS may have them.");
}

/* Returns whether the report still has such a note. */
static bool review_saved_notes(struct report *report, bool outdated)
{
    for (size_t i = report->notes.count; i-- > 0;) {
        if (!string_starts_with_any(report->notes.items[i], NO_SYMBOLS, NO_LINES))
            continue;
        if (!outdated)
            return true;
        vector_remove(&report->notes, i, 1);
    }
    return false;
}

void gaps_write_note(const struct symbol_gaps *gaps, struct report *report, struct module_set *set)
{
    if (review_saved_notes(report, gaps->any_filled))
        return;
    AUTO_BUFFER struct buffer note = {0};
    for (enum gap_reason reason = 0; reason < GAP_REASON_COUNT; reason++) {
        if (gaps->paths[reason].count == 0)
            continue;
        if (note.size > 0)
            buffer_add(&note, ", nor for ");
        else
            buffer_add(&note, gaps->names ? NO_SYMBOLS : NO_LINES);
        add_modules(&note, &gaps->paths[reason], reason);
        buffer_format(&note, " (%s)", explanations[reason]);
    }
    if (note.size == 0)
        return;
    buffer_add_char(&note, '.');
    if (gaps->downloadable)
        add_download_advice(&note, set);
    report_add_note(report, "%s", note.data);
}
