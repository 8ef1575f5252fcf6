/* The stage that gives every frame its role, its part and its package. */
#include "names/roles.h"

#include "base/debug.h"
#include "base/map.h"
#include "names/meaning.h"
#include "names/packages.h"
#include "report/twins.h"

#include <inttypes.h>

struct classifier {
    struct report *report;
    bool traced;
    struct map packages; /* by path: its struct package, or NULL if it is in none */
};

/* Some logs name a frame's module by its file alone, and give its path in a list. */
static const char *full_path(const struct report *report, const char *path)
{
    if (path_basename(path) != path)
        return path;
    vector_for_each (module, &report->modules)
        if (string_equals(path_basename(module->path), path))
            return module->path;
    return path;
}

static const struct package *package_at(struct classifier *classifier, const char *path)
{
    if (!path)
        return NULL;
    bool added;
    struct map_entry *entry = map_insert_text(&classifier->packages, slice_of(path), &added);
    struct arena *arena = &classifier->report->arena;
    struct package package = {0};
    if (added && package_of_path(arena, full_path(classifier->report, path), &package))
        entry->pointer = memcpy(arena_new(arena, struct package), &package, sizeof package);
    return entry->pointer;
}

/* Source files count for native code too: a crate or a header is compiled into its user's module.
 */
static const struct package *package_of_frame(struct classifier *classifier,
                                              const struct frame *frame)
{
    struct map_entry *known = map_find_text(&classifier->packages, frame_package_path(frame));
    if (known && known->pointer)
        return known->pointer;
    return package_at(classifier, frame->module) ?: package_at(classifier, frame->file);
}

/* Returns the reason for the role. */
static const char *classify_frame(struct classifier *classifier, struct frame *frame,
                                  enum linkage linkage)
{
    struct meaning meaning = frame_meaning(frame, linkage);
    frame->role = meaning.role ?: ROLE_USER;
    frame->part = meaning.part;
    frame->package = meaning.package;
    frame->package_version = NULL;
    if (frame->role != ROLE_USER && frame->role != ROLE_LIBRARY)
        return meaning.reason;

    const struct package *package = package_of_frame(classifier, frame);
    if (!package)
        return meaning.reason;
    frame->role = package->local ? ROLE_USER : ROLE_LIBRARY;
    frame->package = package->name;
    frame->package_version = package->version;
    return "where it is installed";
}

/* SIGILL and SIGTRAP are left out, since the ways to abort raise them on purpose. */
static bool is_hardware_fault(const struct signal *signal)
{
    return string_is_any(signal->name, "SIGSEGV", "SIGBUS", "SIGFPE", "EXC_BAD_ACCESS",
                         "EXCEPTION_ACCESS_VIOLATION") &&
           !string_starts_with_any(signal->code, "SI_USER", "SI_TKILL", "SI_QUEUE");
}

static enum linkage linkage_shown(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames) {
        const struct dialect *dialect = dialect_of_module(frame->module);
        if (dialect && dialect->role == ROLE_SYSTEM && path_is_shared_library(frame->module))
            return LINKAGE_DYNAMIC;
    }
    return LINKAGE_MAYBE_STATIC;
}

/* Whatever it is called, the code that took a fault is not passed over unless it is the system's.
 */
static const char *classify_faulting_frame(struct classifier *classifier,
                                           const struct thread *thread, struct frame *frame)
{
    const char *reason = classify_frame(classifier, frame, linkage_shown(thread));
    if (frame->role != ROLE_SYSTEM && frame->part && frame->part != PART_WAITING) {
        if (classifier->traced)
            debug("frame", "%s is not skipped as %s: it took the fault", frame->function ?: "??",
                  part_name(frame->part));
        frame->part = PART_NONE;
    }
    return reason;
}

static void trace_skipped(const struct thread *thread, const struct frame *frame,
                          const char *reason)
{
    const char *name = frame->function ?: path_basename(frame->module) ?: "??";
    if (frame->handler)
        debug("frame", "thread %" PRId64 ": %s is skipped: it is the crash handler's", thread->id,
              name);
    else if (frame->role != ROLE_USER)
        debug("frame", "thread %" PRId64 ": %s is skipped: it is %s code of %s, by %s", thread->id,
              name, role_name(frame->role), frame->package, reason);
    else
        debug("frame", "thread %" PRId64 ": %s is skipped: %s%s", thread->id, name,
              frame->part ? "its part is " : "it has no name or module",
              part_name(frame->part) ?: "");
}

static bool is_same_code(const struct frame *a, const struct frame *b)
{
    return a->language == b->language && a->native_method == b->native_method &&
           string_equals(a->function, b->function) && string_equals(a->symbol, b->symbol) &&
           string_equals(a->file, b->file) && string_equals(a->module, b->module) &&
           string_equals(a->archive, b->archive) && !a->line == !b->line;
}

/* Matching names is the dearest part of a report, and a saved one's twins share no frames. */
static bool copy_from_twin(struct thread *task, const struct thread *twin)
{
    if (!task->task || !twin->task || task->failing || twin->failing ||
        task->frames.count != twin->frames.count)
        return false;
    for (size_t i = 0; i < task->frames.count; i++) {
        struct frame *frame = &task->frames.items[i];
        const struct frame *model = &twin->frames.items[i];
        if (!is_same_code(frame, model))
            return false;
        frame->role = model->role;
        frame->part = model->part;
        frame->package = model->package;
        frame->package_version = model->package_version;
    }
    return true;
}

/* A program that has libc beside it may well call a function of its own `start` or `poll`. */
static bool only_shares_name(const struct thread *thread, const struct frame *frame)
{
    return frame->role == ROLE_SYSTEM &&
           (frame->part == PART_STARTUP || frame->part == PART_WAITING) && frame->function &&
           frame->function[0] != '_' && frame != vector_last(&thread->frames) && frame->module &&
           !dialect_of_module(frame->module) && linkage_shown(thread) == LINKAGE_DYNAMIC &&
           !name_matches_any(frame->function, cxx_dialect.functions);
}

static void classify_thread(struct classifier *classifier, struct thread *thread)
{
    const struct report *report = classifier->report;
    bool failing = thread->failing || report->threads.count == 1;
    const struct frame *faulting =
        failing && is_hardware_fault(&report->signal) ? thread_top_frame(thread) : NULL;

    bool reached_user = false;
    vector_for_each (frame, &thread->frames) {
        const char *reason = frame == faulting
                                 ? classify_faulting_frame(classifier, thread, frame)
                                 : classify_frame(classifier, frame, LINKAGE_MAYBE_STATIC);
        if (only_shares_name(thread, frame))
            reason = classify_frame(classifier, frame, LINKAGE_DYNAMIC);
        reached_user |= frame_is_own(frame);
        if (!reached_user && classifier->traced)
            trace_skipped(thread, frame, reason);
    }
}

/* The few lines that an installer writes to start a package's command. */
static bool is_launcher_script(const struct frame *frame)
{
    return frame_is_managed(frame) && name_matches_any(frame->file, WORDS("*/bin/*")) &&
           !strchr(path_basename(frame->file), '.');
}

/* The frame by which a launcher script, `python -m` or `java` entered an installed program. */
static const struct frame *installed_entry(const struct thread *thread)
{
    bool launched = false;
    for (size_t i = thread->frames.count; i-- > 0;) {
        const struct frame *frame = &thread->frames.items[i];
        if (frame->role == ROLE_LIBRARY && frame_is_managed(frame)) {
            bool is_main = string_ends_with(frame->file, "__main__.py") ||
                           string_ends_with(frame->function, ".main");
            return launched || is_main ? frame : NULL;
        }
        launched |= is_launcher_script(frame);
    }
    return NULL;
}

static bool has_own_code(const struct report *report)
{
    vector_for_each (thread, &report->threads)
        vector_for_each (frame, &thread->frames)
            if (frame_is_own(frame) && frame_is_managed(frame) && !is_launcher_script(frame))
                return true;
    return false;
}

static void adopt_package(struct report *report, const char *package)
{
    vector_for_each (thread, &report->threads)
        vector_for_each (frame, &thread->frames)
            if (frame->role == ROLE_LIBRARY && string_equals(frame->package, package))
                frame->role = ROLE_USER;
}

/* Where all the code is installed, the package that was started is the user's program. */
static void find_installed_program(const struct classifier *classifier)
{
    struct report *report = classifier->report;
    if (has_own_code(report))
        return;
    vector_for_each (thread, &report->threads) {
        const struct frame *entry = installed_entry(thread);
        if (!entry)
            continue;
        if (classifier->traced)
            debug("frame",
                  "%s is taken for the user's own: it is the program, and all code is installed",
                  entry->package);
        adopt_package(report, entry->package);
        return;
    }
}

static void classify(struct report *report, bool traced)
{
    struct classifier classifier = {.report = report, .traced = traced};
    vector_for_each (package, &report->packages)
        if (package->path && package->name)
            map_insert_text(&classifier.packages, slice_of(package->path), NULL)->pointer = package;
    AUTO_MAP struct map twins = {0};
    vector_for_each (thread, &report->threads)
        if (!twin_was_seen(&twins, &thread->frames) &&
            (thread == report->threads.items || !copy_from_twin(thread, thread - 1)))
            classify_thread(&classifier, thread);
    vector_for_each (frame, &report->heap.block.allocated.frames)
        classify_frame(&classifier, frame, LINKAGE_DYNAMIC);
    vector_for_each (frame, &report->heap.block.freed.frames)
        classify_frame(&classifier, frame, LINKAGE_DYNAMIC);
    find_installed_program(&classifier);
    map_free(&classifier.packages);
}

void report_classify(struct report *report)
{
    classify(report, false);
}

void report_classify_traced(struct report *report)
{
    classify(report, true);
}
