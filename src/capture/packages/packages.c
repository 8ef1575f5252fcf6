#include "capture/packages/packages.h"

#include "base/debug.h"
#include "base/file.h"
#include "base/map.h"
#include "capture/packages/search.h"
#include "names/meaning.h"
#include "names/packages.h"
#include "report/twins.h"

enum { MOST_WANTED = 256, BUDGET = 32 * MIB };

bool search_read(struct package_search *search, const char *path, struct buffer *into)
{
    buffer_truncate(into, 0);
    bool read =
        search->budget > 0 &&
        file_read(search->view->proc, viewpoint_path(search->view, path), search->budget, into);
    search->budget -= MIN(into->size, search->budget);
    return read;
}

string_list search_list(struct package_search *search, const char *folder)
{
    struct viewpoint *view = search->view;
    string_list names = {0};
    if (search->budget > 0)
        file_list_folder(&view->scratch, view->proc, viewpoint_path(view, folder), &names);
    return names;
}

void search_found(struct package_search *search, size_t index, struct package package)
{
    struct report *report = search->view->report;
    package.path = arena_string(&report->arena, search->wanted.items[index]);
    package.name = arena_string(&report->arena, package.name);
    package.version = arena_string(&report->arena, package.version);
    debug("package", "%s is in %s %s", package.path, package.name, package.version ?: "");
    vector_append(&report->arena, &report->packages, package);
    vector_remove(&search->wanted, index, 1);
}

/* The program is the user's wherever it lies, and runtimes and the system are known already. */
static bool may_be_installed(const struct frame *frame)
{
    if (!frame_is_managed(frame) && !path_is_shared_library(frame->module))
        return false;
    enum role role = frame_meaning(frame, LINKAGE_DYNAMIC).role;
    return role == ROLE_UNKNOWN || role == ROLE_LIBRARY;
}

static string_list list_wanted(struct viewpoint *view)
{
    AUTO_MAP struct map seen = {0}, twins = {0};
    string_list wanted = {0};
    vector_for_each (thread, &view->report->threads) {
        if (twin_was_seen(&twins, &thread->frames))
            continue;
        vector_for_each (frame, &thread->frames) {
            struct slice path = frame_package_path(frame);
            if (path.size == 0 || map_find_text(&seen, path) || !may_be_installed(frame))
                continue;
            map_insert_text(&seen, path, NULL);
            if (wanted.count < MOST_WANTED)
                vector_append(&view->scratch, &wanted, arena_slice(&view->scratch, path));
        }
    }
    return wanted;
}

void packages_capture(struct viewpoint *view)
{
    struct package_search search = {view, list_wanted(view), BUDGET};
    search_python_records(&search);
    search_jars(&search);
    search_conda_records(&search);
    search_dpkg_records(&search);
}
