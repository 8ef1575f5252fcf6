#include "output/view/stack_rows.h"

#include "base/text.h"
#include "names/labels.h"
#include "names/roles.h"
#include "report/recursion.h"

#include <inttypes.h>

enum {
    RUNTIME_FRAMES_SHOWN = 10, /* of a runtime's own, when the trouble is there */
    LONGEST_SYSTEM_GAP = 8,    /* between frames of one call into the system */
    LONGEST_ARGUMENTS = 100,
    MOST_OWNERS = 4,
};

struct row_builder {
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

static bool frame_is_template(const struct frame *frame)
{
    return string_starts_with_any(frame->function, "std::", "__gnu_cxx::", "__gthread_");
}

static bool frame_is_users(const struct frame *frame)
{
    return frame_owner(frame).role == ROLE_USER && !frame_is_template(frame) &&
           !frame_is_startup(frame) && !frame_is_abort_path(frame);
}

/*
 * Above the user's first frame, show where the fault was and what the user's code called. If the
 * trouble lies in a runtime, or there is no user's frame, the runtime's frames are the story.
 */
static void choose_innermost(struct row_builder *builder, size_t first)
{
    const struct frame *frames = builder->frames->items;
    size_t end = first;
    while (end < builder->frames->count && !builder->shown[end])
        end++;
    if (end == first)
        return;

    const struct frame *blamed = builder->folding.blamed;
    bool runtime_at_fault = end == builder->frames->count || (blamed && blamed < &frames[end]);
    size_t budget = runtime_at_fault ? RUNTIME_FRAMES_SHOWN : 0;
    size_t called = first;
    for (size_t i = first; i < end; i++) {
        bool telling = !frame_is_abort_path(&frames[i]) && !frame_is_startup(&frames[i]) &&
                       (!frames[i].inlined || end == builder->frames->count);
        if (telling && budget > 0 && (!blamed || &frames[i] >= blamed)) {
            builder->shown[i] = true;
            budget--;
        }
        if (frames[i].function && frame_owner(&frames[i]).role == ROLE_SYSTEM &&
            i - called < LONGEST_SYSTEM_GAP && !frame_is_startup(&frames[i]))
            called = i;
    }
    builder->shown[called] = true;
    /* The function of the runtime's that native code called. */
    if (blamed == &frames[end] && !frame_is_managed(blamed) && frames[end - 1].function)
        builder->shown[end - 1] = true;
    if (!builder->folding.keep_handler && !frame_is_abort_path(&frames[first]) &&
        (frames[first].function || frames[first].interrupted))
        builder->shown[first] = true;
}

/* Of a wait in a language's own library, only the method that the user called says anything. */
static size_t skip_library_wait(struct row_builder *builder, size_t first)
{
    const struct thread thread = {.frames = *builder->frames};
    const struct frame *frames = builder->frames->items;
    const struct frame *user = thread_user_frame(&thread);
    if (!user || !frame_is_managed(user))
        return first;
    for (const struct frame *frame = &frames[first]; frame < user; frame++)
        if (frame->trampoline)
            return first;
    return (size_t)(user - frames) - (user > frames && frame_is_managed(user - 1));
}

/* Returns the index of the first frame that is worth a row. */
static size_t choose_frames(struct row_builder *builder)
{
    const struct frame *frames = builder->frames->items;
    size_t count = builder->frames->count;
    size_t first = 0;
    while (!builder->folding.keep_handler && first < count && frames[first].handler)
        first++;
    if (first == count)
        first = 0;
    if (builder->folding.waiting)
        first = skip_library_wait(builder, first);

    for (size_t i = first; i < count; i++)
        builder->shown[i] = frame_is_users(&frames[i]) && !frames[i].trampoline;
    choose_innermost(builder, first);
    for (size_t i = first; i < count; i++) {
        /* What the user's code called, where a signal interrupted that or it called back. */
        bool called =
            i > first && i + 1 < count && frame_is_users(&frames[i + 1]) && frames[i].function &&
            (frame_owner(&frames[i]).role == ROLE_SYSTEM || frame_is_template(&frames[i]));
        builder->shown[i] |=
            called || frames[i].trampoline || &frames[i] == builder->folding.blamed;
    }
    return first;
}

static void add_remark(struct row_builder *builder, const char *text)
{
    *vector_push(builder->arena, &builder->rows) =
        (struct stack_row){.kind = ROW_REMARK, .text = text};
}

/* "19 frames of the JVM, JPype and CPython" */
static void add_fold(struct row_builder *builder, const struct frame *first, size_t count)
{
    const char *owners[MOST_OWNERS + 1] = {0};
    size_t named = 0;
    for (size_t i = 0; i < count && named < MOST_OWNERS; i++) {
        const char *owner =
            frame_is_template(&first[i]) ? "the C++ runtime" : frame_owner(&first[i]).name;
        if (owner && (first[i].language != LANGUAGE_JIT || count == 1) &&
            !slice_is_any(slice_of(owner), owners))
            owners[named++] = owner;
    }

    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, text_count(count, "frame").text);
    for (size_t i = 0; i < named; i++) {
        const char *joint = i + 1 < named ? ", " : " and ";
        buffer_format(&text, "%s%s", i == 0 ? " of " : joint, owners[i]);
    }
    *vector_push(builder->arena, &builder->rows) =
        (struct stack_row){.kind = ROW_FOLD,
                           .frame = first,
                           .count = count,
                           .text = arena_slice(builder->arena, buffer_slice(&text))};
}

/* What lies above the first frame that is worth a row. */
static void add_fold_of_top(struct row_builder *builder, size_t count)
{
    add_fold(builder, builder->frames->items, count);
    if (builder->frames->items[count - 1].handler)
        builder->rows.items[0].text = arena_format(builder->arena, "%s of the crash handler",
                                                   text_count(count, "frame").text);
}

static void add_frame(struct row_builder *builder, const struct frame *frame)
{
    if (frame->trampoline && !builder->folding.none) {
        add_remark(builder, builder->folding.outermost_first
                                ? "a signal interrupted the frames above"
                                : "a signal interrupted the frames below");
        return;
    }
    struct stack_row row = stack_row_for_frame(builder->arena, frame, builder->folding.none);
    row.blamed = frame == builder->folding.blamed;
    if (row.blamed)
        row.source_line = frame->source_line;
    vector_append(builder->arena, &builder->rows, row);
}

static void add_range(struct row_builder *builder, size_t start, size_t end)
{
    const struct frame *frames = builder->frames->items;
    for (size_t i = start, hidden = 0; i < end; i++) {
        bool shown = builder->folding.none || builder->shown[i];
        if (shown)
            add_frame(builder, &frames[i]);
        else
            hidden++;
        if (hidden > 0 && (i + 1 == end || builder->shown[i + 1] || frames[i].omitted_after)) {
            add_fold(builder, &frames[i + 1 - hidden], hidden);
            hidden = 0;
        }
        if (frames[i].omitted_after > 0)
            add_remark(builder,
                       arena_format(builder->arena, "%s left out",
                                    text_count((uint64_t)frames[i].omitted_after, "frame").text));
    }
}

static bool any_shown(const struct row_builder *builder, size_t start, size_t count)
{
    return builder->folding.none || memchr(builder->shown + start, true, count);
}

static void add_repetition(struct row_builder *builder, struct repetition repetition)
{
    struct phrase frames = text_count(repetition.period, "frame");
    struct phrase times = text_count((uint64_t)repetition.times, "time");
    add_remark(builder,
               arena_format(builder->arena, "the %s %s, %s in a row",
                            repetition.period == 1 ? "frame" : frames.text,
                            builder->folding.outermost_first ? "below" : "above", times.text));
}

static void add_all(struct row_builder *builder, size_t first)
{
    size_t done = first;
    for (size_t i = first; i < builder->frames->count;) {
        struct repetition repetition = frames_repetition_at(builder->frames, i);
        bool spelled_out = builder->frames->items[i].recursion.times <= 1;
        if (repetition.period == 0 || (spelled_out && builder->folding.none) ||
            !any_shown(builder, i, repetition.period)) {
            i += MAX(repetition.span, 1U);
            continue;
        }
        add_range(builder, done, i + repetition.period);
        add_repetition(builder, repetition);
        i += repetition.span;
        done = i;
    }
    add_range(builder, done, builder->frames->count);
}

/* A fold says nothing at the end, within one language, or as the insides of the next row. */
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
static void shorten(struct row_builder *builder)
{
    stack_rows *rows = &builder->rows;
    size_t most = builder->folding.most_rows;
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
        .text = arena_string(builder->arena, text_count(count, "more frame").text)};
}

static stack_rows in_reading_order(struct row_builder *builder)
{
    struct stack_row *rows = builder->rows.items;
    size_t count = builder->rows.count;
    for (size_t i = 0; builder->folding.outermost_first && i < count / 2; i++)
        rows[i] = EXCHANGE(rows[count - 1 - i], rows[i]);
    return builder->rows;
}

stack_rows stack_rows_build(struct arena *arena, const frame_list *frames, struct folding folding)
{
    struct row_builder builder = {arena, frames, folding,
                                  arena_array(arena, frames->count, sizeof(bool))};
    size_t first = folding.none ? 0 : choose_frames(&builder);
    if (folding.keep_folds && first > 0)
        add_fold_of_top(&builder, first);
    add_all(&builder, first);
    if (!folding.none && !folding.keep_folds)
        drop_needless_folds(&builder.rows);
    if (!folding.none)
        shorten(&builder);
    return in_reading_order(&builder);
}

stack_rows stack_rows_unfold(struct arena *arena, const struct stack_row *fold,
                             bool outermost_first)
{
    if (fold->count == 0)
        return (stack_rows){0};
    frame_list frames = {(struct frame *)fold->frame, fold->count};
    struct row_builder builder = {arena,
                                  &frames,
                                  {.outermost_first = outermost_first},
                                  arena_array(arena, frames.count, sizeof(bool))};
    memset(builder.shown, true, frames.count);
    add_all(&builder, 0);
    return in_reading_order(&builder);
}
