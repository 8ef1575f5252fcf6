#include "symbols/module_set.h"

#include "base/cstring.h"
#include "base/file.h"
#include "base/map.h"
#include "base/memory.h"

struct module_set {
    struct finder *finder;
    VECTOR(struct module *) owned;
    VECTOR(struct module *) loaded; /* those that the process is known to have had */
    struct map candidates;          /* by candidates_key() */
    struct arena arena;
};

struct module_set *module_set_new(const struct symbol_search *search)
{
    struct module_set *set = heap_new(struct module_set);
    set->finder = finder_new(search);
    return set;
}

struct module_set *module_set_new_offline(const struct symbol_search *search)
{
    struct symbol_search offline = *search;
    offline.download_time_ms = 0;
    return module_set_new(&offline);
}

void module_set_free(struct module_set *set)
{
    if (!set)
        return;
    vector_for_each (module, &set->owned)
        module_close(*module);
    finder_free(set->finder);
    map_free(&set->candidates);
    arena_free(&set->arena);
    free(set);
}

struct finder *module_set_finder(const struct module_set *set)
{
    return set->finder;
}

void module_set_add_root(struct module_set *set, const char *folder)
{
    finder_add_root(set->finder, folder);
}

static struct module *adopt(struct module_set *set, struct module *module)
{
    module_use_finder(module, set->finder);
    vector_append(&set->arena, &set->owned, module);
    return module;
}

struct module *module_set_add(struct module_set *set, struct module *module)
{
    if (module)
        vector_append(&set->arena, &set->loaded, adopt(set, module));
    return module;
}

struct module *module_set_open_file(struct module_set *set, const char *path, struct error *error)
{
    AUTO_CLOSE int descriptor = file_open_regular(AT_FDCWD, path);
    if (descriptor >= 0)
        return module_set_add(set, module_open_descriptor(descriptor, path, error));
    error_set(error, "%s: %s", path, errno == EINVAL ? "not a regular file" : strerror(errno));
    return NULL;
}

bool module_set_has_process(const struct module_set *set)
{
    return set->loaded.count > 0;
}

struct module *module_set_find(const struct module_set *set, const char *path, uint64_t offset)
{
    struct module *found = NULL;
    vector_for_each (module, &set->loaded)
        if (string_equals(module_path(*module), path) &&
            (!found || module_has_code_at(*module, module_link_base(*module) + offset)))
            found = *module;
    return found;
}

static char *candidates_key(const char *path, const char *build_id)
{
    return xasprintf("%s %s", build_id ?: "", path);
}

/* Those that hold the code come first: only they can be unwound through, or checked against it. */
static void add_candidate(struct module_set *set, struct candidates *candidates,
                          struct module *module, bool offered)
{
    size_t place = candidates->list.count;
    while (place > 0 && elf_file_has_instructions(module_file(module)) &&
           !elf_file_has_instructions(module_file(candidates->list.items[place - 1].module)))
        place--;
    *vector_insert(&set->arena, &candidates->list, place) =
        (struct candidate){adopt(set, module), offered};
}

/* Tries the places, and forgets them. */
static void try_places(struct module_set *set, struct candidates *candidates, struct places *places,
                       const char *path, const char *build_id)
{
    size_t count = EXCHANGE(places->list.count, 0);
    for (const struct place *place = places->list.items; count-- > 0; place++) {
        AUTO_ELF_FILE struct elf_file *file = place_map(place, NULL);
        if (!file || (file->header.e_type != ET_EXEC && file->header.e_type != ET_DYN))
            continue;
        if (!build_id || string_equals(file->build_id, build_id))
            add_candidate(set, candidates, module_new(TAKE(file), path), place->offered);
        else if (!candidates->changed)
            candidates->changed = arena_string(&set->arena, place->path);
    }
}

static bool holds_code(const struct candidates *candidates)
{
    return candidates->list.count > 0 &&
           elf_file_has_instructions(module_file(candidates->list.items[0].module));
}

struct candidates *module_set_candidates(struct module_set *set, const char *path,
                                         const char *build_id)
{
    AUTO_FREE char *key = candidates_key(path, build_id);
    struct map_entry *known = map_insert_text(&set->candidates, slice_of(key), NULL);
    if (known->pointer)
        return known->pointer;
    struct candidates *candidates = known->pointer = arena_new(&set->arena, struct candidates);

    AUTO_PLACES struct places places = {0};
    finder_suggest(set->finder, &places, path, NULL);
    try_places(set, candidates, &places, path, build_id);
    if (!holds_code(candidates)) {
        finder_suggest_build_id(set->finder, &places, build_id);
        finder_suggest_debug_file(set->finder, &places, build_id);
        try_places(set, candidates, &places, path, build_id);
    }
    return candidates;
}

const struct candidates *module_set_known_candidates(const struct module_set *set, const char *path,
                                                     const char *build_id)
{
    AUTO_FREE char *key = candidates_key(path, build_id);
    const struct map_entry *known = map_find_text(&set->candidates, slice_of(key));
    return known ? known->pointer : NULL;
}

void module_set_download(struct module_set *set, const char *path, const char *build_id)
{
    struct candidates *candidates = module_set_candidates(set, path, build_id);
    if (holds_code(candidates) || EXCHANGE(candidates->download_tried, true))
        return;
    const char *name = path_basename(path);
    struct elf_file *file = finder_download(set->finder, DOWNLOAD_BINARY, build_id, name);
    if (!file && candidates->list.count == 0)
        file = finder_download(set->finder, DOWNLOAD_DEBUG_FILE, build_id, name);
    if (file)
        add_candidate(set, candidates, module_new(file, path), true);
}

struct module *module_set_open(struct module_set *set, const char *path, const char *build_id)
{
    module_set_download(set, path, build_id);
    const struct candidates *candidates = module_set_candidates(set, path, build_id);
    if (candidates->list.count == 0)
        return NULL;
    vector_append(&set->arena, &set->loaded, candidates->list.items[0].module);
    return candidates->list.items[0].module;
}

void module_set_reject(struct module_set *set, struct module *module)
{
    for (size_t i = set->loaded.count; i-- > 0;)
        if (set->loaded.items[i] == module)
            vector_remove(&set->loaded, i, 1);

    struct candidates *candidates = module_set_candidates(set, module_path(module), NULL);
    candidates->changed = module_file(module)->path;
    for (size_t i = candidates->list.count; i-- > 0;)
        if (candidates->list.items[i].module == module)
            vector_remove(&candidates->list, i, 1);
}
