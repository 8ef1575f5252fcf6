/*
 * Where a file that was named on another machine, or in a container, may be found on this one.
 * The finder only suggests places, best first: the caller opens each and judges what is there.
 */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/files/search.h"

struct place {
    int root; /* a folder that stands for "/", also for symbolic links; or AT_FDCWD */
    const char *path;
    bool offered; /* the user pointed at it, so it is not there by chance */
};

struct places {
    VECTOR(struct place) list;
    struct arena arena;
};

void places_free(struct places *places);
#define AUTO_PLACES AUTO(places_free)

/* Opens a regular file, or gives -1. */
int place_open(const struct place *place);
/* `error`, which may be NULL, is set only where there is a file and it is not ELF. */
struct elf_file *place_map(const struct place *place, struct error *error);

struct finder;

struct finder *finder_new(const struct symbol_search *search);
void finder_free(struct finder *finder);
const struct symbol_search *finder_search(const struct finder *finder);

/* Adds the root of a live process, which is then tried before the others. */
void finder_add_root(struct finder *finder, const char *folder);

/* That very path: in each root, and on this machine. */
void finder_suggest_path(struct finder *finder, struct places *places, const char *path);
/* Files of that name in the symbol folders, then the path, then that name beside `neighbour`. */
void finder_suggest(struct finder *finder, struct places *places, const char *path,
                    const struct elf_file *neighbour);
/* The debug file in each .build-id folder. */
void finder_suggest_debug_file(struct finder *finder, struct places *places, const char *build_id);
/* Files in the symbol folders with that build id. The first call opens every one of them. */
void finder_suggest_build_id(struct finder *finder, struct places *places, const char *build_id);

enum download_kind { DOWNLOAD_DEBUG_FILE, DOWNLOAD_BINARY };

/* Asks debuginfod, if DEBUGINFOD_URLS is set and time is left. `name` is for the progress line. */
struct elf_file *finder_download(struct finder *finder, enum download_kind kind,
                                 const char *build_id, const char *name);
/* Why the last download failed, or NULL if none was tried. */
const char *finder_download_problem(const struct finder *finder);
