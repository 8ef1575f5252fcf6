/*
 * Names the generated code that no runtime explained from /tmp/perf-PID.map, in which compilers
 * list their code for profilers: "START SIZE name" on each line, in hex.
 */
#include "base/file.h"
#include "base/memory.h"
#include "runtimes/runtime.h"

#include <sys/stat.h>

enum { MAP_LIMIT = 256 * MIB };

typedef VECTOR(struct frame *) frame_pointers;

static uint64_t code_address(const struct frame *frame)
{
    return frame->address.value - !frame->interrupted;
}

static int compare_addresses(const void *left, const void *right)
{
    return COMPARE(code_address(*(struct frame *const *)left),
                   code_address(*(struct frame *const *)right));
}

static frame_pointers find_unnamed(const struct report *report)
{
    frame_pointers unnamed = {0};
    vector_for_each (thread, &report->threads)
        vector_for_each (frame, &thread->frames)
            if (frame->language == LANGUAGE_JIT && frame->address.known && !frame->function)
                vector_append(NULL, &unnamed, frame);
    vector_sort(&unnamed, compare_addresses);
    return unnamed;
}

/* Anybody can write to /tmp, so the file must be no link, and the process's user's own. */
static bool read_map(const struct target *target, struct buffer *text)
{
    AUTO_FREE char *process = xasprintf("/proc/%d", target->proc_id);
    AUTO_FREE char *path = xasprintf("%s/root/tmp/perf-%d.map", process, target->inner_pid);
    AUTO_CLOSE int file = file_open_regular(AT_FDCWD, path);
    struct stat owner, opened, named;
    return file >= 0 && stat(process, &owner) == 0 && fstat(file, &opened) == 0 &&
           lstat(path, &named) == 0 && file_is_same(&named, &opened) &&
           opened.st_uid == owner.st_uid && file_read_rest(file, MAP_LIMIT, text);
}

/* V8 writes "JS:*parse /app/lib.js:12:5": a tier's mark, the name, and where it begins. */
static void name_frame(struct report *report, struct frame *frame, struct slice name)
{
    frame->function = frame->symbol = report_text(report, name);
    frame->file = NULL;
    struct slice function = slice_after(name, ":");
    size_t space = slice_find_last(function, " ");
    if (!slice_starts_with_any(name,
                               WORDS("JS:", "LazyCompile:", "Function:", "InterpretedFunction:")) ||
        space == SLICE_NOT_FOUND)
        return;
    struct slice place = slice_from(function, space + 1);
    for (int numbers = 2; numbers > 0; numbers--)
        place = slice_head(place, slice_find_last(place, ":"));
    function = slice_head(function, space);
    if (slice_starts_with_any(function, WORDS("*", "~", "^", "+")))
        function = slice_from(function, 1);
    frame->function = report_text(report, function) ?: "(anonymous)";
    frame->file = report_text(report, place);
}

/* A later line for the same address is newer code, and takes the place of an earlier one. */
static void apply_line(struct report *report, const frame_pointers *frames, struct slice line)
{
    uint64_t start, size;
    if (!slice_take_hex(&line, &start) || !slice_skip_spaces(&line) ||
        !slice_take_hex(&line, &size))
        return;
    size_t low = 0, high = frames->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (code_address(frames->items[middle]) < start)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < frames->count && code_address(frames->items[low]) - start < size; low++)
        name_frame(report, frames->items[low], slice_trim(line));
}

static void finish(void *state)
{
    const struct workspace *workspace = state;
    AUTO_VECTOR frame_pointers frames = find_unnamed(workspace->report);
    AUTO_BUFFER struct buffer text = {0};
    if (frames.count == 0 || !read_map(workspace->target, &text))
        return;
    for (struct slice rest = buffer_slice(&text), line; slice_take_field(&rest, '\n', &line);)
        apply_line(workspace->report, &frames, line);
}

static void *detect(struct workspace *workspace)
{
    return workspace->target->proc_id ? workspace : NULL;
}

DEFINE_RUNTIME(perf_map) = {.detect = detect, .finish = finish};
