#include "output/stack_rows.h"

#include "base/text.h"
#include "names/labels.h"
#include "names/roles.h"
#include "report/recursion.h"

#include <inttypes.h>

enum {
    RUNTIME_FRAMES_SHOWN = 10, /* of a runtime's own, when the trouble is there */
    LONGEST_ARGUMENTS = 100,
    MOST_OWNERS = 4,
};

struct folder {
    struct arena *arena;
    const frame_list *frames;
    struct folding folding;
    bool *shown; /* for each frame */
    stack_rows rows;
};

static const char *describe_arguments(struct arena *arena, const struct frame *frame, bool full)
{
    AUTO_BUFFER struct buffer text = {0};
    vector_for_each (argument, &frame->arguments) {
        if (!full && text.size > 0 && text.size + strlen(argument->value) > LONGEST_ARGUMENTS)
            break;
        buffer_format(&text, "%s%s=%s", text.size ? ", " : "", argument->name, argument->value);
    }
    return text.size ? arena_slice(arena, buffer_slice(&text)) : NULL;
}

static const char *describe_place_fully(struct arena *arena, const struct frame *frame)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, frame->file);
    if (frame->file && frame->line)
        buffer_format(&text, ":%" PRId64, frame->line);
    if (frame->module)
        buffer_format(&text, "  %s", path_basename(frame->module));
    if (frame->module && frame->module_offset.known)
        buffer_format(&text, "+0x%" PRIx64, frame->module_offset.value);
    if (frame->address.known)
        buffer_format(&text, "  [0x%" PRIx64 "]", frame->address.value);
    return text.size ? arena_slice(arena, slice_trim(buffer_slice(&text))) : NULL;
}

static const char *describe_place(struct arena *arena, const struct frame *frame)
{
    if (frame->native_method && (!frame->line || frame->language == LANGUAGE_JAVA))
        return "(native method)";
    if (frame->file)
        return label_place(arena, frame);
    return frame->function ? path_basename(frame->module) : NULL;
}

struct stack_row stack_row_for_frame(struct arena *arena, const struct frame *frame, bool full)
{
    const char *function = full && frame->function ? frame->function : label_function(arena, frame);
    bool doubtful = frame->found_by == FOUND_BY_SCAN;
    return (struct stack_row){
        .kind = ROW_FRAME,
        .frame = frame,
        .count = 1,
        .text =
            arena_format(arena, "%s%s%s%s", function, frame->inlined ? " (inlined)" : "",
                         doubtful ? " (by scan)" : "", full && frame->handler ? " (handler)" : ""),
        .place = full ? describe_place_fully(arena, frame) : describe_place(arena, frame),
        .arguments = describe_arguments(arena, frame, full),
        .source_line = full ? frame->source_line : NULL,
    };
}

static bool frame_is_users(const struct frame *frame)
{
    return frame_owner(frame).role == ROLE_USER && !frame_is_startup(frame) &&
           !frame_is_abort_path(frame);
}

/*
 * Above the user's first frame, show where the fault was and what the user's code called. If the
 * trouble lies in a runtime, or there is no user's frame, the runtime's frames are the story.
 */
static void choose_innermost(struct folder *folder, size_t first)
{
    const struct frame *frames = folder->frames->items;
    size_t end = first;
    while (end < folder->frames->count && !folder->shown[end])
        end++;
    if (end == first)
        return;

    const struct frame *blamed = folder->folding.blamed;
    bool runtime_at_fault = end == folder->frames->count || (blamed && blamed < &frames[end]);
    size_t budget = runtime_at_fault ? RUNTIME_FRAMES_SHOWN : 0;
    size_t called = first;
    for (size_t i = first; i < end; i++) {
        bool telling = !frame_is_abort_path(&frames[i]) && !frame_is_startup(&frames[i]);
        if (telling && budget > 0 && (!blamed || &frames[i] >= blamed)) {
            folder->shown[i] = true;
            budget--;
        }
        if (frames[i].function && frame_owner(&frames[i]).role == ROLE_SYSTEM && called + 8 > i &&
            !frame_is_startup(&frames[i]))
            called = i;
    }
    folder->shown[called] = true;
    if (!folder->folding.keep_handler && !frame_is_abort_path(&frames[first]) &&
        (frames[first].function || frames[first].interrupted))
        folder->shown[first] = true;
}

/* Of a wait in a language's own library, only the method that the user called says anything. */
static size_t skip_library_wait(struct folder *folder, size_t first)
{
    const struct thread thread = {.frames = *folder->frames};
    const struct frame *frames = folder->frames->items;
    const struct frame *user = thread_user_frame(&thread);
    if (!user || !frame_is_managed(user))
        return first;
    for (const struct frame *frame = &frames[first]; frame < user; frame++)
        if (frame->trampoline)
            return first;
    return (size_t)(user - frames) - (user > frames && frame_is_managed(user - 1));
}

/* Returns the index of the first frame that is worth a row. */
static size_t choose_frames(struct folder *folder)
{
    const struct frame *frames = folder->frames->items;
    size_t count = folder->frames->count;
    size_t first = 0;
    while (!folder->folding.keep_handler && first < count && frames[first].handler)
        first++;
    if (first == count)
        first = 0;
    if (folder->folding.waiting)
        first = skip_library_wait(folder, first);

    for (size_t i = first; i < count; i++)
        folder->shown[i] = frame_is_users(&frames[i]) && !frames[i].trampoline;
    choose_innermost(folder, first);
    for (size_t i = first; i < count; i++) {
        /* What the user's code called, where a signal interrupted that or it called back. */
        bool called = i > first && i + 1 < count && frame_is_users(&frames[i + 1]) &&
                      frames[i].function && frame_owner(&frames[i]).role == ROLE_SYSTEM;
        folder->shown[i] |= called || frames[i].trampoline || &frames[i] == folder->folding.blamed;
    }
    return first;
}

static void add_remark(struct folder *folder, const char *text)
{
    *vector_push(folder->arena, &folder->rows) =
        (struct stack_row){.kind = ROW_REMARK, .text = text};
}

/* "19 frames of the JVM, JPype and CPython" */
static void add_fold(struct folder *folder, const struct frame *first, size_t count)
{
    const char *owners[MOST_OWNERS + 1] = {0};
    size_t named = 0;
    for (size_t i = 0; i < count && named < MOST_OWNERS; i++) {
        const char *owner = frame_owner(&first[i]).name;
        if (owner && (first[i].language != LANGUAGE_JIT || count == 1) &&
            !slice_is_any(slice_of(owner), owners))
            owners[named++] = owner;
    }

    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, text_count(count, "frame").text);
    for (size_t i = 0; i < named; i++)
        buffer_format(&text, "%s%s", i == 0 ? " of " : i + 1 < named ? ", " : " and ", owners[i]);
    *vector_push(folder->arena, &folder->rows) =
        (struct stack_row){.kind = ROW_FOLD,
                           .frame = first,
                           .count = count,
                           .text = arena_slice(folder->arena, buffer_slice(&text))};
}

/* What lies above the first frame that is worth a row. */
static void add_fold_of_top(struct folder *folder, size_t count)
{
    add_fold(folder, folder->frames->items, count);
    if (folder->frames->items[count - 1].handler)
        folder->rows.items[0].text =
            arena_format(folder->arena, "%s of the crash handler", text_count(count, "frame").text);
}

static void add_frame(struct folder *folder, const struct frame *frame)
{
    if (frame->trampoline && !folder->folding.none) {
        add_remark(folder, folder->folding.outermost_first
                               ? "a signal interrupted the frames above"
                               : "a signal interrupted the frames below");
        return;
    }
    struct stack_row row = stack_row_for_frame(folder->arena, frame, folder->folding.none);
    row.blamed = frame == folder->folding.blamed;
    if (row.blamed)
        row.source_line = frame->source_line;
    vector_append(folder->arena, &folder->rows, row);
}

static void add_range(struct folder *folder, size_t start, size_t end)
{
    const struct frame *frames = folder->frames->items;
    for (size_t i = start, hidden = 0; i < end; i++) {
        bool shown = folder->folding.none || folder->shown[i];
        if (shown)
            add_frame(folder, &frames[i]);
        else
            hidden++;
        if (hidden > 0 && (i + 1 == end || folder->shown[i + 1] || frames[i].omitted_after)) {
            add_fold(folder, &frames[i + 1 - hidden], hidden);
            hidden = 0;
        }
        if (frames[i].omitted_after > 0)
            add_remark(folder,
                       arena_format(folder->arena, "%s left out",
                                    text_count((uint64_t)frames[i].omitted_after, "frame").text));
    }
}

static bool any_shown(const struct folder *folder, size_t start, size_t count)
{
    return folder->folding.none || memchr(folder->shown + start, true, count);
}

static void add_all(struct folder *folder, size_t first)
{
    size_t done = first;
    for (size_t i = first; i < folder->frames->count;) {
        struct repetition repetition = frames_repetition_at(folder->frames, i);
        bool spelled_out = repetition.span > repetition.period;
        if (repetition.period == 0 || (spelled_out && folder->folding.none) ||
            !any_shown(folder, i, repetition.period)) {
            i += MAX(repetition.span, 1U);
            continue;
        }
        add_range(folder, done, i + repetition.period);
        add_remark(folder, arena_format(folder->arena, "the %s %s, %s in a row",
                                        repetition.period == 1
                                            ? "frame"
                                            : text_count(repetition.period, "frame").text,
                                        folder->folding.outermost_first ? "below" : "above",
                                        text_count((uint64_t)repetition.times, "time").text));
        done = i += repetition.span;
    }
    add_range(folder, done, folder->frames->count);
}

/* A fold says nothing at the end, inside one language, or as the insides of the next row's
 * function. */
static bool fold_is_needless(const stack_rows *rows, size_t index)
{
    if (rows->items[index].kind != ROW_FOLD || rows->count == 1)
        return false;
    if (index + 1 == rows->count)
        return true;
    const struct frame *inner = index > 0 ? rows->items[index - 1].frame : NULL;
    const struct frame *outer = rows->items[index + 1].frame;
    if (outer && frame_owner(outer).role == ROLE_SYSTEM)
        return !inner;
    return inner && outer && frame_is_managed(inner) && inner->language == outer->language;
}

static void drop_needless_folds(stack_rows *rows)
{
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (!fold_is_needless(rows, i))
            rows->items[kept++] = rows->items[i];
    rows->count = kept;
}

/* Keeps the innermost rows, where it happened, and the outermost, which say what it was for. */
static void shorten(struct folder *folder)
{
    stack_rows *rows = &folder->rows;
    size_t most = folder->folding.most_rows;
    if (rows->count <= most + 1)
        return;

    size_t start = most - most / 4;
    start -= rows->items[start - 1].kind == ROW_FOLD;
    size_t excess = rows->count - most / 4 - start;
    excess += rows->items[start + excess].kind == ROW_FOLD;
    const struct frame *first = NULL;
    size_t count = 0;
    for (const struct stack_row *row = &rows->items[start]; row < &rows->items[start + excess];
         row++) {
        first = first ?: row->frame;
        if (row->frame)
            count = (size_t)(row->frame - first) + row->count;
    }
    vector_remove(rows, start + 1, excess - 1);
    rows->items[start] = (struct stack_row){
        .kind = ROW_FOLD,
        .frame = first,
        .count = count,
        .text = arena_string(folder->arena, text_count(count, "more frame").text)};
}

static stack_rows in_reading_order(struct folder *folder)
{
    struct stack_row *rows = folder->rows.items;
    size_t count = folder->rows.count;
    for (size_t i = 0; folder->folding.outermost_first && i < count / 2; i++)
        rows[i] = EXCHANGE(rows[count - 1 - i], rows[i]);
    return folder->rows;
}

stack_rows stack_rows_build(struct arena *arena, const frame_list *frames, struct folding folding)
{
    struct folder folder = {arena, frames, folding,
                            arena_array(arena, frames->count, sizeof(bool))};
    size_t first = folding.none ? 0 : choose_frames(&folder);
    if (folding.keep_folds && first > 0)
        add_fold_of_top(&folder, first);
    add_all(&folder, first);
    if (!folding.none && !folding.keep_folds)
        drop_needless_folds(&folder.rows);
    if (!folding.none)
        shorten(&folder);
    return in_reading_order(&folder);
}

stack_rows stack_rows_unfold(struct arena *arena, const struct stack_row *fold,
                             bool outermost_first)
{
    if (fold->count == 0)
        return (stack_rows){0};
    frame_list frames = {(struct frame *)fold->frame, fold->count};
    struct folder folder = {arena,
                            &frames,
                            {.outermost_first = outermost_first},
                            arena_array(arena, frames.count, sizeof(bool))};
    memset(folder.shown, true, frames.count);
    add_all(&folder, 0);
    return in_reading_order(&folder);
}
