/* Makes one stack of the native frames and those that runtimes attached to them. */
#include "base/hash.h"
#include "base/memory.h"
#include "capture/fold.h"
#include "capture/state.h"

/* An entry of the merged stack: an attached frame, or else native frame `native`. */
struct entry {
    size_t native;
    const struct frame *attached;
};
typedef VECTOR(struct entry) entry_list;

/* Attached frames keep their order, and come before their native frame. */
static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return COMPARE(a->native, b->native) ?: COMPARE(a->attached, b->attached);
}

static entry_list order_frames(const struct stack *stack)
{
    AUTO_VECTOR entry_list attached = {0};
    vector_for_each (entry, &stack->attached)
        vector_append(NULL, &attached, ((struct entry){entry->native, &entry->frame}));
    vector_sort(&attached, compare_entries);

    entry_list entries = {0};
    size_t next = 0;
    for (size_t native = 0; native <= stack->frames.count; native++) {
        size_t first = next;
        while (next < attached.count && attached.items[next].native == native)
            vector_append(NULL, &entries, attached.items[next++]);
        if (native == stack->frames.count)
            break;
        const struct native_frame *frame = &stack->frames.items[native];
        if (next == first || frame->module || frame->trampoline)
            vector_append(NULL, &entries, ((struct entry){.native = native}));
    }
    return entries;
}

static uint64_t entry_key(const struct stack *stack, const struct entry *entry)
{
    const struct frame *frame = entry->attached;
    if (!frame)
        return stack->frames.items[entry->native].pc;
    return hash_number(hash_string(hash_string(HASH_START, frame->function), frame->file),
                       (uint64_t)frame->line);
}

struct frame frame_from_native(struct capture *capture, const struct native_frame *native)
{
    struct frame frame = {
        .address = KNOWN(native->pc),
        .found_by = native->found_by,
        .interrupted = native->interrupted,
        .trampoline = native->trampoline,
    };
    const struct target_module *module = native->module;
    const struct target_mapping *mapping = target_mapping_at(capture->target, native->pc);
    if (module) {
        frame.module = arena_string(&capture->report->arena, module->path);
        frame.module_offset = KNOWN(native->pc - (module->generated ? 0 : module->start));
    } else if (mapping && (mapping->path[0] == '/' ? !mapping->deleted
                                                   : string_equals(mapping->path, "[vdso]"))) {
        frame.module = arena_string(&capture->report->arena, mapping->path); /* not 64-bit ELF */
    } else if (mapping && mapping->executable && !native->trampoline) {
        frame.language = LANGUAGE_JIT;
    }
    return frame;
}

static uint64_t hash_arguments(uint64_t hash, const frame_list *frames)
{
    vector_for_each (frame, frames)
        vector_for_each (argument, &frame->arguments)
            hash = hash_string(hash, argument->value);
    return hash;
}

/* Later stages name and read a native frame by itself, and arguments are each task's own. */
static bool can_be_shared(const frame_list *frames)
{
    vector_for_each (frame, frames)
        if (!frame->function || frame->arguments.count > 0)
            return false;
    return frames->count > 0;
}

static frame_list copy_frames(struct arena *arena, const frame_list *frames)
{
    struct frame *items = arena_array(arena, frames->count, sizeof *items);
    for (size_t i = 0; i < frames->count; i++)
        items[i] = frames->items[i];
    return (frame_list){items, frames->count, frames->count};
}

static struct slice bytes_of(const frame_list *frames)
{
    return (struct slice){(const char *)frames->items, frames->count * sizeof *frames->items};
}

/* See report/twins.h. One call may run as interpreted code in one task, and compiled in another. */
static frame_list share_frames(struct capture *capture, const frame_list *frames, uint64_t hash)
{
    vector_for_each (frame, frames)
        hash = hash_number(hash, frame->address.value);
    struct map_entry *entry = map_insert(&capture->twins, hash, NULL);
    frame_list *twin = entry->pointer;
    if (!twin || !slice_equals(bytes_of(twin), bytes_of(frames))) {
        twin = entry->pointer = arena_new(&capture->arena, frame_list);
        *twin = copy_frames(&capture->report->arena, frames);
        twin->capacity = 0;
    }
    return *twin;
}

static void add_fold(struct capture *capture, const struct stack *stack,
                     const struct entry *entries, const struct fold *fold, size_t handler_frames)
{
    for (size_t i = 0; i < fold->length; i++) {
        const struct entry *entry = &entries[fold->first + i];
        struct frame *frame = vector_push(&capture->arena, &capture->merged);
        *frame = entry->attached ? *entry->attached
                                 : frame_from_native(capture, &stack->frames.items[entry->native]);
        frame->handler = entry->native < handler_frames;
        if (i == 0 && fold->times > 1)
            frame->recursion = (struct recursion){(int64_t)fold->length, (int64_t)fold->times};
        if (i == fold->length - 1)
            frame->omitted_after += (int64_t)fold->omitted_after;
    }
}

uint64_t merge_stack(struct capture *capture, struct stack *stack, size_t handler_frames,
                     struct thread *thread)
{
    runtimes_for_each (runtime, capture, add_frames)
        runtime->hooks->add_frames(runtime->state, stack);

    AUTO_VECTOR entry_list entries = order_frames(stack);
    AUTO_FREE uint64_t *keys = xcalloc(entries.count + 1, sizeof *keys);
    for (size_t i = 0; i < entries.count; i++)
        keys[i] = entry_key(stack, &entries.items[i]);

    frame_list *merged = &capture->merged;
    merged->count = 0;
    AUTO_VECTOR fold_list folds = fold_frames(keys, entries.count);
    vector_for_each (fold, &folds)
        add_fold(capture, stack, entries.items, fold, handler_frames);

    uint64_t hash =
        hash_arguments(hash_bytes(HASH_START, keys, entries.count * sizeof *keys), merged);
    thread->frames = thread->task && can_be_shared(merged)
                         ? share_frames(capture, merged, hash)
                         : copy_frames(&capture->report->arena, merged);
    return hash;
}
