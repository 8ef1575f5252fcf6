#include "symbols/naming/identify.h"

#include "base/clock.h"
#include "base/debug.h"
#include "names/roles.h"
#include "symbols/naming/matching.h"

#include <sys/stat.h>

/* Every machine has a libc.so.6 at the same path, and few have the same one. */
enum { SUPPORT_FOR_COMMON_FILE = 3, SUPPORT_FOR_OWN_FILE = 1 };

static bool take_from_process(struct module_set *set, struct module_sightings *group)
{
    if (!module_set_find(set, group->path, 0))
        return false;
    vector_for_each (sighting, &group->list) {
        struct number offset = sighting->frame->module_offset;
        sighting->position = offset;
        sighting->module = module_set_find(set, group->path, sighting_instruction(sighting));
        sighting->position.value += module_link_base(sighting->module);
    }
    return true;
}

static bool is_older_than_log(const struct report *report, const struct elf_file *file)
{
    struct stat log;
    return report->source.path && stat(report->source.path, &log) == 0 &&
           file->modified_ms < (log.st_mtim.tv_sec + 1) * SECOND_MS;
}

static int support_needed(const struct report *report, const struct candidate *candidate)
{
    const struct elf_file *file = module_file(candidate->module);
    if (candidate->offered)
        return 0;
    if (module_role(file->path) != ROLE_USER ||
        string_starts_with_any(file->path, "/usr/", "/lib", "/bin/", "/sbin/", "/opt/"))
        return SUPPORT_FOR_COMMON_FILE;
    return is_older_than_log(report, file) ? 0 : SUPPORT_FOR_OWN_FILE;
}

/* Matching settles what kind some addresses are, and another file may settle it otherwise. */
static struct file_match try_module(const struct report *report,
                                    const struct module_sightings *group, struct module *module)
{
    AUTO_ARENA struct arena scratch = {0};
    struct module_sightings copy = {.path = group->path};
    vector_for_each (sighting, &group->list)
        vector_append(&scratch, &copy.list, *sighting);
    return match_module(report, &copy, module);
}

static void trace_match(const struct module_sightings *group, const struct elf_file *file,
                        struct file_match match, int needed)
{
    if (match.contradiction)
        debug("symbols", "%s is not used for %s: %s", file->path, group->path, match.contradiction);
    else
        debug("symbols", "%s is %s for %s: the log gives it a support of %d, and it needs %d",
              file->path, match.support >= needed ? "used" : "not used", group->path, match.support,
              needed);
}

static enum identity choose_candidate(const struct report *report,
                                      const struct candidates *candidates,
                                      struct module_sightings *group)
{
    enum identity result = candidates->changed ? IDENTITY_CHANGED : IDENTITY_MISSING;
    if (candidates->changed)
        debug("symbols", "%s is not used for %s: it is another build", candidates->changed,
              group->path);
    else if (candidates->list.count == 0)
        debug("symbols", "no file was found for %s", group->path);
    vector_for_each (candidate, &candidates->list) {
        const struct elf_file *file = module_file(candidate->module);
        /* A debug file cannot be held against the code, so it is no way round a binary that was. */
        if (result == IDENTITY_CHANGED && !elf_file_has_instructions(file))
            break;
        struct file_match match = try_module(report, group, candidate->module);
        int needed = support_needed(report, candidate);
        trace_match(group, file, match, needed);
        if (!match.contradiction && match.support >= needed) {
            match_module(report, group, candidate->module);
            return IDENTITY_FOUND;
        }
        if (result == IDENTITY_MISSING)
            result = match.contradiction ? IDENTITY_CHANGED : IDENTITY_UNCONFIRMED;
    }
    return result;
}

enum identity identify_module(const struct report *report, struct module_set *set,
                              struct module_sightings *group)
{
    if (take_from_process(set, group))
        return IDENTITY_FOUND;

    const char *build_id = group->listed ? group->listed->build_id : NULL;
    const struct candidates *candidates = module_set_candidates(set, group->path, build_id);
    if (build_id && candidates->list.count == 0)
        module_set_download(set, group->path, build_id);
    if (!build_id || candidates->list.count == 0)
        return choose_candidate(report, candidates, group);
    match_module(report, group, candidates->list.items[0].module);
    return IDENTITY_FOUND;
}
