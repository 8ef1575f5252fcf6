/*
 * A library says where its own libraries are, by its run path or by lying beside them. The loader
 * may still take another file of that name: one in LD_LIBRARY_PATH, or one that it already has.
 */
#include "base/debug.h"
#include "base/file.h"
#include "capture/boundary/boundary.h"
#include "capture/boundary/linkage.h"

#include <sys/stat.h>

static int open_as_process(struct linkage *linkage, const char *path)
{
    pid_t id = linkage->target->proc_id;
    if (id)
        path = arena_format(&linkage->arena, "/proc/%d/%s/%s", id, path[0] == '/' ? "root" : "cwd",
                            path);
    return file_open_regular(AT_FDCWD, path);
}

static bool is_file_of(struct linkage *linkage, const char *path,
                       const struct target_module *module)
{
    AUTO_CLOSE int one = open_as_process(linkage, path);
    AUTO_CLOSE int other = open_as_process(linkage, module->path);
    struct stat a, b;
    return fstat(one, &a) == 0 && fstat(other, &b) == 0 && file_is_same(&a, &b);
}

static const char *find_in_folder(struct linkage *linkage, struct slice origin, struct slice folder,
                                  const char *name)
{
    if (!slice_skip(&folder, "$ORIGIN") && !slice_skip(&folder, "${ORIGIN}"))
        origin.size = 0;
    const char *path = arena_format(&linkage->arena, "%.*s%.*s/%s", SLICE_ARGUMENTS(origin),
                                    SLICE_ARGUMENTS(folder), name);
    AUTO_CLOSE int file = open_as_process(linkage, path);
    return file >= 0 ? path : NULL;
}

static const char *find_meant(struct linkage *linkage, const struct target_module *user,
                              const char *name)
{
    struct slice origin = slice_between(user->path, MAX(user->name - 1, user->path));
    struct slice folders = slice_of(linkage_dependencies(linkage, user)->run_path);
    const char *path = NULL;
    for (struct slice folder; !path && slice_take_field(&folders, ':', &folder);)
        path = find_in_folder(linkage, origin, folder, name);
    return path ?: find_in_folder(linkage, origin, SLICE("$ORIGIN"), name);
}

static bool is_same_build(const struct module *one, const struct module *other)
{
    if (module_build_id(one) && module_build_id(other))
        return string_equals(module_build_id(one), module_build_id(other));
    return slice_equals(module_file(one)->image, module_file(other)->image);
}

static void explain_precedence(struct linkage *linkage, const struct target_module *user,
                               const struct target_module *chosen, struct mislink *mislink)
{
    struct arena *arena = &linkage->crash->report->arena;
    if (linkage_is_preloaded(linkage, chosen)) {
        mislink->precedence = PRECEDENCE_PRELOAD;
        return;
    }
    string_list folders = linkage_variable(linkage, "LD_LIBRARY_PATH");
    vector_for_each (entry, &folders) {
        const char *folder = **entry ? *entry : ".";
        if (is_file_of(linkage, arena_format(&linkage->arena, "%s/%s", folder, mislink->name),
                       chosen)) {
            mislink->precedence = PRECEDENCE_LIBRARY_PATH;
            mislink->chosen_by = arena_string(arena, folder);
            return;
        }
    }
    mislink->precedence = PRECEDENCE_LOADED_FIRST;
    vector_for_each (module, &linkage->target->modules)
        if (!mislink->chosen_by && *module != user &&
            string_list_contains(&linkage_dependencies(linkage, *module)->needed, mislink->name))
            mislink->chosen_by = arena_string(arena, (*module)->path);
}

static enum involvement measure_involvement(struct linkage *linkage,
                                            const struct target_module *user,
                                            const struct target_module *chosen,
                                            struct module *meant, bool by_tail_call)
{
    enum involvement most = INVOLVEMENT_NONE;
    binding_list bindings = linkage_bindings(linkage, user);
    vector_for_each (binding, &bindings) {
        if (binding->provider != chosen)
            continue;
        if (by_tail_call && linkage_runs_instead(linkage, binding, meant))
            return INVOLVEMENT_CALL;
        enum involvement involvement = linkage_involvement(linkage, binding, meant);
        most = MAX(most, involvement);
    }
    return most;
}

/* After a tail call, the user is not on the stack. */
static void examine_need(struct linkage *linkage, const struct target_module *user,
                         const struct target_module *chosen, const char *name, bool by_tail_call)
{
    const char *path = find_meant(linkage, user, name);
    if (!path || is_file_of(linkage, path, chosen))
        return;
    AUTO_CLOSE int file = open_as_process(linkage, path);
    AUTO_MODULE struct module *meant = module_open_descriptor(file, path, NULL);
    if (!meant || is_same_build(meant, chosen->file))
        return;

    struct report *report = linkage->crash->report;
    enum involvement involvement = measure_involvement(linkage, user, chosen, meant, by_tail_call);
    debug("boundary", "%s got %s, not %s; the stack %s it", user->name, chosen->path, path,
          involvement ? "depends on" : "does not depend on");
    if (involvement <= report->boundary.library.involvement)
        return;
    report->boundary.library = (struct mislink){
        .name = arena_string(&report->arena, name),
        .user = arena_string(&report->arena, user->path),
        .chosen = arena_string(&report->arena, chosen->path),
        .meant = arena_string(&report->arena, path),
        .involvement = involvement,
        .basis = by_tail_call ? BASIS_INFERRED : BASIS_READ,
    };
    explain_precedence(linkage, user, chosen, &report->boundary.library);
}

static void examine_pair(struct linkage *linkage, const struct target_module *user,
                         const struct target_module *chosen, bool by_tail_call)
{
    vector_for_each (name, &linkage_dependencies(linkage, user)->needed)
        if (chosen->file && linkage_answers_to(linkage, chosen, *name) &&
            module_is_application(chosen))
            examine_need(linkage, user, chosen, *name, by_tail_call);
}

void places_examine(const struct crash *crash)
{
    AUTO_LINKAGE struct linkage linkage = {crash, crash->target};
    module_list failing = linkage_failing_modules(&linkage);
    if (failing.count == 0)
        return;
    const struct target_module *innermost = failing.items[0];
    vector_for_each (module, &crash->target->modules)
        examine_pair(&linkage, innermost, *module, false);

    bool has_caller = false;
    vector_for_each (user, &failing) {
        examine_pair(&linkage, *user, innermost, false);
        has_caller |= *user != innermost && module_is_application(*user);
    }
    if (!has_caller && module_is_application(innermost))
        vector_for_each (user, &crash->target->modules)
            if (!module_list_contains(&failing, *user))
                examine_pair(&linkage, *user, innermost, true);
}
