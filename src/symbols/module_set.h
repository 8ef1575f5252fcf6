/*
 * The modules of a process, each opened once. Capture unwinds through them, and the stage that
 * names frames finds them again by the path in a frame's `module`. For a log, nobody has seen the
 * process, so the set holds candidates instead; one set may serve any number of logs.
 */
#pragma once

#include "symbols/files/search.h"
#include "symbols/module.h"

struct module_set;

/* `search` is copied, but not the strings in it. NULL means this machine's usual places. */
struct module_set *module_set_new(const struct symbol_search *search);
/* One that downloads nothing, for a process that must not be kept waiting. */
struct module_set *module_set_new_offline(const struct symbol_search *search);
void module_set_free(struct module_set *set);
DEFINE_CLEANUP(struct module_set *, module_set_free)
#define AUTO_MODULE_SET AUTO(module_set_free_at)

struct finder *module_set_finder(const struct module_set *set);
/* For a live process: /proc/PID/root, where its debug files and sources are. */
void module_set_add_root(struct module_set *set, const char *folder);

/*
 * Hands over a module that was opened from a descriptor or from memory, and returns it; NULL passes
 * through. JIT objects may all share one name: their addresses tell them apart.
 */
struct module *module_set_add(struct module_set *set, struct module *module);

/* Opens just this file, and adds it. */
struct module *module_set_open_file(struct module_set *set, const char *path, struct error *error);

/*
 * For a core: finds the file that the process knew as `path`, in the symbol folders, the sysroot,
 * this machine or debuginfod, and adds it. Given a build id (hex, or NULL), only a file that has it
 * will do. Gives NULL if there is none, and the naming stage then says why in a note.
 */
struct module *module_set_open(struct module_set *set, const char *path, const char *build_id);
/* Takes back a module that has turned out not to be what the process had loaded. */
void module_set_reject(struct module_set *set, struct module *module);

/* Whether any module has been added. */
bool module_set_has_process(const struct module_set *set);
/* The module that was added as `path`, and of several the one with code at that offset; or NULL. */
struct module *module_set_find(const struct module_set *set, const char *path, uint64_t offset);

struct candidate {
    struct module *module;
    bool offered; /* as in struct place */
};

/* The files that may be the one that a process had loaded, best first. */
struct candidates {
    VECTOR(struct candidate) list;
    const char *changed; /* a file that has the name, but is from another build */
    bool download_tried;
};

/* With a build id, each of the candidates has it. The set keeps the result. */
struct candidates *module_set_candidates(struct module_set *set, const char *path,
                                         const char *build_id);
/* The same, but only if that has been asked for before. */
const struct candidates *module_set_known_candidates(const struct module_set *set, const char *path,
                                                     const char *build_id);
/* Asks debuginfod, if there is a build id and no candidate holds the code. */
void module_set_download(struct module_set *set, const char *path, const char *build_id);
