/* A view's open files: the likely inputs, and in a full view all of them. */
#include "output/view/view.h"

#include "names/inputs.h"

#include <inttypes.h>

enum { MOST_INPUTS = 4 };

static const char *describe_mode(const char *mode)
{
    static const struct pair purposes[] = {
        {"read", "reading"}, {"write", "writing"}, {"append", "appending"}};
    array_for_each (purpose, purposes)
        if (string_equals(purpose->name, mode))
            return purpose->value;
    return "reading and writing";
}

static const char *describe_open_file(struct arena *arena, const struct open_file *file)
{
    const char *purpose = describe_mode(file->mode);
    if (!file->offset.known || !file->size.known)
        return arena_format(arena, "open for %s", purpose);
    return arena_format(arena, "open for %s, at byte %" PRIu64 " of %" PRIu64, purpose,
                        file->offset.value, file->size.value);
}

/* The newest are the likeliest to matter. */
static void add_inputs(struct view *view, const struct report *report)
{
    const struct process *process = &report->process;
    input_list inputs = report_likely_inputs(&view->arena, report);
    size_t first = inputs.count - MIN(inputs.count, MOST_INPUTS);
    for (size_t i = first; i < inputs.count; i++)
        *vector_push(&view->arena, &view->working_on) =
            (struct pair){path_relative_to(inputs.items[i]->path, process->directory),
                          describe_open_file(&view->arena, inputs.items[i])};
    if (first > 0)
        *vector_push(&view->arena, &view->working_on) =
            (struct pair){"…", arena_format(&view->arena, "and %zu more", first)};
}

void view_add_files(struct view *view, const struct report *report, bool full)
{
    add_inputs(view, report);
    vector_for_each (file, &report->process.open_files)
        if (full && file->path)
            view_add_fact(view, "Open files", "%s, %s",
                          path_relative_to(file->path, report->process.directory),
                          describe_open_file(&view->arena, file));
}
