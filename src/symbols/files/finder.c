#include "symbols/files/finder.h"

#include "base/clock.h"
#include "base/cstring.h"
#include "base/file.h"
#include "base/memory.h"
#include "symbols/files/download.h"

#include <fts.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

enum { MOST_LISTED_FILES = 200 * 1000 };

struct listed_file {
    const char *path, *build_id;
};

struct finder {
    struct symbol_search search;
    VECTOR(struct place) roots;       /* without their paths */
    VECTOR(struct listed_file) files; /* all that the symbol folders hold */
    bool files_listed, build_ids_read;
    int64_t download_time_left;
    struct error download_problem;
    struct arena arena;
};

void places_free(struct places *places)
{
    arena_free(&places->arena);
}

int place_open(const struct place *place)
{
    if (place->root == AT_FDCWD)
        return file_open_regular(AT_FDCWD, place->path);

    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    AUTO_CLOSE int found = (int)syscall(SYS_openat2, place->root, place->path, &how, sizeof how);
    if (found < 0 && errno != ENOSYS && errno != EPERM)
        return -1;
    if (found < 0) /* an old kernel, or a filter: absolute links will lead out of the root */
        return file_open_regular(place->root, place->path + strspn(place->path, "/"));
    AUTO_FREE char *again = xasprintf("/proc/self/fd/%d", found);
    return file_open_regular(AT_FDCWD, again);
}

struct elf_file *place_map(const struct place *place, struct error *error)
{
    AUTO_CLOSE int descriptor = place_open(place);
    return descriptor < 0 ? NULL : elf_file_map(descriptor, place->path, error);
}

static void add_root(struct finder *finder, const char *folder, bool offered)
{
    int root = file_open(AT_FDCWD, folder, O_PATH | O_DIRECTORY);
    if (root >= 0)
        *vector_insert(&finder->arena, &finder->roots, 0) =
            (struct place){.root = root, .offered = offered};
}

struct finder *finder_new(const struct symbol_search *search)
{
    struct finder *finder = heap_new(struct finder);
    if (search)
        finder->search = *search;
    finder->download_time_left = finder->search.download_time_ms;
    vector_push(&finder->arena, &finder->roots)->root = AT_FDCWD;
    if (finder->search.sysroot)
        add_root(finder, finder->search.sysroot, true);
    return finder;
}

void finder_free(struct finder *finder)
{
    vector_for_each (root, &finder->roots)
        close_at(&root->root);
    arena_free(&finder->arena);
    free(finder);
}

const struct symbol_search *finder_search(const struct finder *finder)
{
    return &finder->search;
}

void finder_add_root(struct finder *finder, const char *folder)
{
    add_root(finder, folder, false);
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void list_folder(struct finder *finder, const char *folder)
{
    FTS *walk = fts_open((char *const[]){(char *)folder, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, compare_entries);
    if (!walk)
        return;
    for (FTSENT *entry; finder->files.count < MOST_LISTED_FILES && (entry = fts_read(walk));)
        if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP)
            vector_push(&finder->arena, &finder->files)->path =
                arena_string(&finder->arena, entry->fts_path);
    fts_close(walk);
}

static void list_files(struct finder *finder)
{
    if (!EXCHANGE(finder->files_listed, true))
        vector_for_each (folder, &finder->search.folders)
            list_folder(finder, *folder);
}

static void suggest(struct places *places, struct place place)
{
    vector_for_each (known, &places->list)
        if (known->root == place.root && string_equals(known->path, place.path))
            return;
    place.path = arena_string(&places->arena, place.path);
    vector_append(&places->arena, &places->list, place);
}

static void offer(struct places *places, const char *path)
{
    suggest(places, (struct place){AT_FDCWD, path, true});
}

void finder_suggest_path(struct finder *finder, struct places *places, const char *path)
{
    vector_for_each (root, &finder->roots)
        suggest(places, (struct place){root->root, path, root->offered});
}

/* libfoo.so.1 may be there as libfoo.so.1.2.3, or only as libfoo.so.1.debug. */
static bool is_variant(const char *candidate, const char *name)
{
    struct slice rest = slice_of(candidate);
    if (!slice_skip(&rest, name))
        return false;
    if (!slice_drop_suffix(&rest, ".debug"))
        slice_drop_suffix(&rest, ".dbg");
    return rest.size == 0 || (*rest.data == '.' && strspn(rest.data, ".0123456789") >= rest.size);
}

void finder_suggest(struct finder *finder, struct places *places, const char *path,
                    const struct elf_file *neighbour)
{
    const char *name = path_basename(path);
    list_files(finder);
    /* Names are sorted, so in each folder the plain one comes before its variants. */
    vector_for_each (file, &finder->files)
        if (*path == '/' && string_ends_with(file->path, path))
            offer(places, file->path);
    vector_for_each (file, &finder->files)
        if (is_variant(path_basename(file->path), name))
            offer(places, file->path);

    finder_suggest_path(finder, places, path);
    if (neighbour) {
        int folder_size = (int)(path_basename(neighbour->path) - neighbour->path);
        AUTO_FREE char *beside = xasprintf("%.*s%s", folder_size, neighbour->path, name);
        finder_suggest_path(finder, places, beside);
    }
}

/* A build id from a log goes into paths and requests. */
static bool is_build_id(const char *text)
{
    size_t size = text ? strlen(text) : 0;
    return size > 2 && size % 2 == 0 && strspn(text, "0123456789abcdef") == size;
}

void finder_suggest_debug_file(struct finder *finder, struct places *places, const char *build_id)
{
    if (!is_build_id(build_id))
        return;
    const char *name =
        arena_format(&places->arena, ".build-id/%.2s/%s.debug", build_id, build_id + 2);
    vector_for_each (folder, &finder->search.folders)
        offer(places, arena_format(&places->arena, "%s/%s", *folder, name));
    finder_suggest_path(finder, places, arena_format(&places->arena, "/usr/lib/debug/%s", name));
}

void finder_suggest_build_id(struct finder *finder, struct places *places, const char *build_id)
{
    if (!build_id)
        return;
    list_files(finder);
    bool known = EXCHANGE(finder->build_ids_read, true);
    vector_for_each (file, &finder->files) {
        if (!known) {
            AUTO_ELF_FILE struct elf_file *elf =
                place_map(&(struct place){.root = AT_FDCWD, .path = file->path}, NULL);
            file->build_id = elf ? arena_string(&finder->arena, elf->build_id) : NULL;
        }
        if (string_equals(file->build_id, build_id))
            offer(places, file->path);
    }
}

struct elf_file *finder_download(struct finder *finder, enum download_kind kind,
                                 const char *build_id, const char *name)
{
    if (!is_build_id(build_id) || finder->download_time_left <= 0 || !download_is_configured())
        return NULL;
    struct download request = {kind == DOWNLOAD_BINARY, build_id, name,
                               clock_monotonic_ms() + finder->download_time_left};
    AUTO_ELF_FILE struct elf_file *file = download_run(&request, &finder->download_problem);
    finder->download_time_left = clock_ms_until(request.deadline);
    if (file && !string_equals(file->build_id, build_id)) {
        error_set(&finder->download_problem, "debuginfod sent a file with another build id");
        return NULL;
    }
    return TAKE(file);
}

const char *finder_download_problem(const struct finder *finder)
{
    return *finder->download_problem.message ? finder->download_problem.message : NULL;
}
