#include "symbols/naming/notes.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "names/roles.h"
#include "symbols/files/download.h"

/* How each note begins, so that one in a saved report can be found again. */
#define NO_SYMBOLS "No symbols for %s: "
#define NO_LINES "No source lines for %s: "

static bool is_about(const char *note, const char *path)
{
    AUTO_FREE char *no_symbols = xasprintf(NO_SYMBOLS, path), *no_lines = xasprintf(NO_LINES, path);
    return string_starts_with_any(note, no_symbols, no_lines);
}

static bool has_note(const struct report *report, const char *path)
{
    vector_for_each (note, &report->notes)
        if (is_about(*note, path))
            return true;
    return false;
}

void notes_retract(struct report *report, const char *path)
{
    for (size_t i = report->notes.count; i-- > 0;)
        if (is_about(report->notes.items[i], path))
            vector_remove(&report->notes, i, 1);
}

static void add_download_advice(struct buffer *note, struct module_set *set, const char *build_id)
{
    const char *problem = finder_download_problem(module_set_finder(set));
    if (build_id && problem)
        buffer_format(note, " (%s)", problem);
    else if (build_id && !download_is_configured())
        buffer_add(note, ", or set DEBUGINFOD_URLS");
}

static void add_cause(struct buffer *note, const char *path, struct identification found)
{
    const char *file = string_equals(found.path, path) ? "the file there now" : found.path;
    if (found.identity == IDENTITY_CHANGED)
        buffer_format(note,
                      "%s is from another build, so it was not used. Give the one that was "
                      "running with --symbols DIR or --sysroot DIR",
                      file);
    else if (found.identity == IDENTITY_UNCONFIRMED)
        buffer_format(note,
                      "nothing shows that %s is the same build. If it is, give it with --symbols",
                      file);
    else
        buffer_add(note, "it is not on this machine. Give it with --symbols DIR or --sysroot DIR");
}

static void add_stripped_advice(struct buffer *note, const char *path)
{
    bool is_packaged = string_starts_with_any(path, "/usr/", "/lib", "/bin/", "/sbin/") &&
                       !string_starts_with(path, "/usr/local/");
    buffer_format(note,
                  "it has no debug information. %s, or give its debug file with --symbols DIR",
                  is_packaged ? "Install its debug package (-dbgsym, -dbg or -debuginfo)"
                              : "Build it with -g");
}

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

void notes_explain_module(struct report *report, struct module_set *set,
                          const struct module_sightings *group, struct identification found,
                          bool matters)
{
    struct module *module = group->list.items[0].module;
    const char *problem = module ? module_problem(module) : NULL;
    if (problem)
        report_add_note(report, "Some symbols could not be read: %s.", problem);

    struct lack lack = find_lack(group);
    bool is_system = module_owner(group->path).role == ROLE_SYSTEM;
    bool lines_missed = lack.lines && !is_system && found.identity != IDENTITY_MISSING;
    if (matters ? !lack.names && !lines_missed : !lack.name_at_fault || is_system)
        return;
    /* A name in brackets, such as [vdso], has no file that could be given. */
    if (*group->path == '[' || has_note(report, group->path) ||
        (module && module_has_dwarf(module)))
        return;

    AUTO_BUFFER struct buffer note = {0};
    buffer_format(&note, lack.names ? NO_SYMBOLS : NO_LINES, group->path);
    if (module)
        add_stripped_advice(&note, group->path);
    else
        add_cause(&note, group->path, found);
    const char *listed_id = group->listed ? group->listed->build_id : NULL;
    add_download_advice(&note, set, module ? module_build_id(module) : listed_id);
    report_add_note(report, "%s.", buffer_string(&note));
}

void notes_list_changed(struct report *report, const struct module_set *set)
{
    vector_for_each (module, &report->modules) {
        const struct candidates *candidates =
            module->path ? module_set_known_candidates(set, module->path, module->build_id) : NULL;
        if (!candidates || !candidates->changed || module_set_find(set, module->path, 0) ||
            has_note(report, module->path))
            continue;
        AUTO_BUFFER struct buffer cause = {0};
        add_cause(&cause, module->path,
                  (struct identification){IDENTITY_CHANGED, candidates->changed});
        report_add_note(report, NO_SYMBOLS "%s.", module->path, buffer_string(&cause));
    }
}
