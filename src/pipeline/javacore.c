#include "pipeline/javacore.h"

#include "base/clock.h"
#include "base/debug.h"
#include "base/file.h"
#include "logs/scan.h"
#include "supervise/census.h"

#include <fnmatch.h>
#include <sys/stat.h>

/* The id by which the process knows one of its threads, or 0. */
static pid_t inner_id(int64_t thread)
{
    struct proc_status status;
    return proc_read_status((pid_t)thread, &status) && status.levels ? status.ids[status.levels - 1]
                                                                     : 0;
}

/* Names have the date and time first, so the last in their order is the latest. */
static const char *latest_in(struct arena *arena, const char *folder, pid_t pid)
{
    const char *pattern = arena_format(arena, "javacore.*.%d.*.txt", pid), *latest = NULL;
    string_list names = {0};
    file_list_folder(arena, AT_FDCWD, folder, &names);
    vector_for_each (name, &names)
        if (fnmatch(pattern, *name, 0) == 0 && string_compare(*name, latest) > 0)
            latest = *name;
    return latest;
}

/* In a container, each run has the same pid. */
static bool is_of_this_run(const struct report *report, int file)
{
    struct stat status;
    int64_t started_ms = clock_epoch_ms() - (int64_t)report->process.uptime_ms.value;
    return fstat(file, &status) == 0 && (status.st_mtime + 1) * SECOND_MS >= started_ms;
}

static void add_java_frames(struct report *report, struct thread *thread,
                            const struct thread *written)
{
    vector_for_each (frame, &written->frames)
        if (frame->language == LANGUAGE_JAVA)
            *report_add_frame(report, thread) = *frame;
    if (written->name)
        thread->name = written->name;
}

struct merging {
    struct report *report;
    bool done;
};

/* A javacore that SIGQUIT asked for earlier shows the threads somewhere else. */
static bool merge_crash(void *context, struct report *found)
{
    struct merging *merging = context;
    AUTO_REPORT struct report *javacore = found;
    if (javacore->kind != KIND_CRASH)
        return false;
    vector_for_each (thread, &merging->report->threads) {
        pid_t id = inner_id(thread->id);
        const struct thread *written = id ? report_find_thread(javacore, id) : NULL;
        if (written)
            add_java_frames(merging->report, thread, written);
        merging->done |= written != NULL;
    }
    arena_adopt(&merging->report->arena, &javacore->arena);
    return false;
}

static void trace_warning(UNUSED void *context, const char *message)
{
    debug("javacore", "%s", message);
}

static bool merge_latest(struct report *report, pid_t thread, const char *folder)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *place = *folder == '/' ? "root" : "cwd/";
    const char *seen = arena_format(&scratch, "/proc/%d/%s%s", thread, place, folder);
    const char *name = latest_in(&scratch, seen, inner_id(report->process.pid));
    AUTO_CLOSE int file =
        name ? file_open_regular(AT_FDCWD, arena_format(&scratch, "%s/%s", seen, name)) : -1;
    if (file < 0 || !is_of_this_run(report, file))
        return false;

    struct merging merging = {report};
    AUTO_STREAM struct stream *text = stream_open_descriptor(file);
    scan_log(text, &(struct scan_listener){merge_crash, trace_warning, &merging});
    if (merging.done)
        report_add_note(report, "The Java frames are from %s/%s. They follow the native ones.",
                        folder, name);
    return merging.done;
}

void javacore_add_frames(struct report *report, pid_t thread)
{
    if (!report_find_runtime(report, "openj9"))
        return;
    /* In the order in which the VM tries them. */
    const char *folders[] = {pairs_get(&report->surroundings.settings, "IBM_JAVACOREDIR"), ".",
                             "/tmp"};
    array_for_each (folder, folders)
        if (*folder && merge_latest(report, thread, *folder))
            return;
}
