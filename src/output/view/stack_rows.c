#include "output/view/stack_rows.h"

#include "base/text.h"
#include "names/labels.h"
#include "output/view/frame_choice.h"
#include "report/recursion.h"

#include <inttypes.h>

enum {
    LONGEST_ARGUMENTS = 100,
    LONGEST_LIBRARY_ARGUMENTS = 40,
    MOST_OWNERS = 4,
    MOST_COUNTED_OWNERS = 64,
    OWN_FRAMES_KEPT = 2,
    FEWEST_ROWS_FOLDED = 3,
};

struct row_builder {
    struct arena *arena;
    const frame_list *frames;
    struct folding folding;
    bool *shown; /* for each frame */
    stack_rows rows;
};

const char *describe_arguments(struct arena *arena, const struct frame *frame, bool full)
{
    size_t room = frame->role == ROLE_USER ? LONGEST_ARGUMENTS : LONGEST_LIBRARY_ARGUMENTS;
    AUTO_BUFFER struct buffer text = {0};
    vector_for_each (argument, &frame->arguments) {
        if (!full && text.size > 0 && text.size + strlen(argument->value) > room) {
            buffer_add(&text, ", …");
            break;
        }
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
    /* A nameless frame is called after its module, and a package says more than its module. */
    if (!frame->function || (frame->role == ROLE_LIBRARY && frame->package))
        return NULL;
    return path_basename(frame->module);
}

static struct stack_row row_for_frame(struct arena *arena, const struct frame *frame, bool full)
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
        .package = frame->role == ROLE_LIBRARY ? label_package(arena, frame) : NULL,
        .arguments = describe_arguments(arena, frame, full),
        .source_line = full ? frame->source_line : NULL,
    };
}

static void add_remark(struct row_builder *builder, const char *text)
{
    *vector_push(builder->arena, &builder->rows) =
        (struct stack_row){.kind = ROW_REMARK, .text = text};
}

/* Whose code these frames are: the libraries first, since any code runs in a runtime. */
static string_list list_owners(struct arena *arena, const struct frame *first, size_t count)
{
    string_list owners = {0};
    size_t libraries = 0;
    for (const struct frame *frame = first; frame < first + count; frame++) {
        /* A name for the others would seem to cover these too. */
        if (frame->role == ROLE_USER && frame->part == PART_NONE && !frame->handler)
            return (string_list){0};
        bool is_stub = frame->language == LANGUAGE_JIT && count > 1;
        if (!frame->package || is_stub || owners.count > MOST_COUNTED_OWNERS)
            continue;
        const char *owner = label_package(arena, frame);
        if (string_list_contains(&owners, owner))
            continue;
        size_t index = frame->role == ROLE_LIBRARY ? libraries++ : owners.count;
        *vector_insert(arena, &owners, index) = owner;
    }
    return owners;
}

/* With every round of a recursion that lies among them, and that was kept only once. */
static uint64_t count_real_frames(const struct frame *first, size_t count)
{
    uint64_t total = count;
    for (const struct frame *frame = first; frame < first + count; frame++)
        if (frame->recursion.times > 1 && frame->recursion.frames > 0 &&
            frame->recursion.frames <= first + count - frame)
            total += (uint64_t)frame->recursion.frames * (uint64_t)(frame->recursion.times - 1);
    return total;
}

/* "19 frames of the JVM, JPype and CPython" */
static struct stack_row row_for_fold(struct arena *arena, const struct frame *first, size_t count,
                                     const char *noun)
{
    string_list owners = list_owners(arena, first, count);
    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, text_count(count_real_frames(first, count), noun).text);
    if (owners.count > 0)
        buffer_add(&text, " of ");
    text_add_list(&text, &owners, MOST_OWNERS);
    return (struct stack_row){.kind = ROW_FOLD,
                              .frame = first,
                              .count = count,
                              .text = arena_slice(arena, buffer_slice(&text))};
}

static void add_fold(struct row_builder *builder, const struct frame *first, size_t count)
{
    vector_append(builder->arena, &builder->rows,
                  row_for_fold(builder->arena, first, count, "frame"));
}

static void add_fold_of_handler(struct row_builder *builder, size_t count)
{
    add_fold(builder, builder->frames->items, count);
    vector_last(&builder->rows)->text =
        arena_format(builder->arena, "%s of the crash handler", text_count(count, "frame").text);
}

static void add_frame(struct row_builder *builder, const struct frame *frame)
{
    if (frame->trampoline && !builder->folding.none) {
        add_remark(builder, builder->folding.outermost_first
                                ? "a signal interrupted the frames above"
                                : "a signal interrupted the frames below");
        return;
    }
    struct stack_row row = row_for_frame(builder->arena, frame, builder->folding.none);
    row.quoted = frame == builder->folding.quoted;
    if (row.quoted)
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

/* Whether a fold holds only the runtime's way from one frame of its language to the next. */
static bool is_plain_call(const stack_rows *rows, size_t index)
{
    const struct stack_row *fold = &rows->items[index];
    if (fold->kind != ROW_FOLD || index == 0 || index + 1 == rows->count ||
        fold[-1].kind != ROW_FRAME || fold[1].kind != ROW_FRAME)
        return false;
    for (size_t i = 0; i < fold->count; i++)
        if (fold->frame[i].role != ROLE_RUNTIME && fold->frame[i].language != LANGUAGE_JIT)
            return false;
    return frame_is_managed(fold[-1].frame) && fold[-1].frame->language == fold[1].frame->language;
}

/* A row for each would double the stack, so mark_plain_calls() speaks for them all. */
static void remove_plain_calls(struct row_builder *builder)
{
    stack_rows kept = {0};
    for (size_t i = 0; i < builder->rows.count; i++)
        if (!is_plain_call(&builder->rows, i))
            vector_append(builder->arena, &kept, builder->rows.items[i]);
    builder->rows = kept;
}

/* How many rows, from the innermost, hold that many frames, and the user's first two at least. */
static size_t measure_head(const stack_rows *rows, size_t frames)
{
    size_t size = 0;
    size_t seen = 0;
    size_t own = 0;
    for (size_t i = 0; i < rows->count; i++) {
        if (rows->items[i].kind != ROW_FRAME)
            continue;
        bool is_first_own = rows->items[i].frame->role == ROLE_USER && own++ < OWN_FRAMES_KEPT;
        if (seen++ < frames || is_first_own)
            size = i + 1;
    }
    return size;
}

/* How many rows, from the outermost, hold that many frames. */
static size_t measure_tail(const stack_rows *rows, size_t frames)
{
    size_t size = 0;
    while (size < rows->count && frames > 0)
        frames -= rows->items[rows->count - ++size].kind == ROW_FRAME;
    return size;
}

/* Keeps the innermost rows, where it happened, and the outermost, which say what it was for. */
static void shorten(struct row_builder *builder)
{
    stack_rows *rows = &builder->rows;
    size_t most = builder->folding.most_rows;
    size_t start = measure_head(rows, most - most / 4);
    size_t end = rows->count - measure_tail(rows, most / 4);
    while (start < end && rows->items[start].kind == ROW_REMARK) /* it is about the row above */
        start++;
    if (end < start + FEWEST_ROWS_FOLDED)
        return;

    const struct frame *first = NULL;
    size_t count = 0;
    for (const struct stack_row *row = &rows->items[start]; row < &rows->items[end]; row++) {
        first = first ?: row->frame;
        if (row->frame)
            count = (size_t)(row->frame - first) + row->count;
    }
    vector_remove(rows, start + 1, end - start - 1);
    rows->items[start] = row_for_fold(builder->arena, first, count, "more frame");
}

/* One mark for the runtime's frames that no row stands for. */
static void mark_plain_calls(struct row_builder *builder)
{
    const struct frame *next = builder->frames->items;
    const char *runtime = NULL;
    size_t count = 0;
    vector_for_each (row, &builder->rows) {
        if (!row->frame)
            continue;
        if (row > builder->rows.items && row[-1].frame && row->frame > next) {
            count += (size_t)(row->frame - next);
            runtime = runtime ?: next->package;
        }
        next = row->frame + row->count;
    }
    if (count == 0)
        return;
    struct stack_row *last = vector_last(&builder->rows);
    if (last->kind == ROW_FOLD)
        last->text =
            arena_format(builder->arena, "%s (and %zu between those above)", last->text, count);
    else
        add_remark(builder,
                   arena_format(builder->arena, "and %s of %s between those above",
                                text_count(count, "frame").text, runtime ?: "the runtime"));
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
    if (folding.none) {
        add_all(&builder, 0);
        return in_reading_order(&builder);
    }

    size_t handler = choose_frames(frames, &folding, builder.shown);
    if (handler > 0)
        add_fold_of_handler(&builder, handler);
    add_all(&builder, handler);
    if (!folding.keep_folds)
        remove_plain_calls(&builder);
    shorten(&builder);
    mark_plain_calls(&builder);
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
