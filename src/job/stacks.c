#include "job/stacks.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/ranges.h"
#include "names/roles.h"

enum { MOST_STACKS = 64, FRAMES_AT_EACH_END = 12 };

static struct frame outline_frame(struct arena *arena, const struct frame *frame)
{
    return (struct frame){
        .function = arena_string(arena, frame->function),
        .language = frame->language,
        .module = frame->file ? NULL : arena_string(arena, frame->module),
        .module_offset = frame->function ? (struct number){0} : frame->module_offset,
        .file = arena_string(arena, frame->file),
        .line = frame->line,
        .omitted_after = frame->omitted_after,
    };
}

frame_list stacks_outline(struct arena *arena, const struct thread *thread)
{
    const struct frame *innermost = thread_user_frame(thread);
    AUTO_VECTOR frame_list own = {0};
    vector_for_each (frame, &thread->frames)
        if (frame == innermost || (!frame->handler && frame_is_own(frame)))
            vector_append(NULL, &own, *frame);
    if (own.count > (size_t)2 * FRAMES_AT_EACH_END) {
        size_t omitted = own.count - (size_t)2 * FRAMES_AT_EACH_END;
        vector_remove(&own, FRAMES_AT_EACH_END, omitted);
        own.items[FRAMES_AT_EACH_END - 1].omitted_after = (int64_t)omitted;
    }
    frame_list outline = {arena_array(arena, own.count, sizeof(struct frame)),
                          .capacity = own.count};
    vector_for_each (frame, &own)
        vector_append(arena, &outline, outline_frame(arena, frame));
    return outline;
}

/* A stack in the making. */
struct draft {
    const struct roster_entry *first;
    size_t parent;
    bool leads;
    address_list pids, ranks;
};
typedef VECTOR(struct draft) draft_list;

/* A launcher may give each rank arguments of its own. */
static uint64_t hash_entry(const struct roster_entry *entry, size_t parent)
{
    uint64_t hash = hash_number(hash_number(HASH_START, parent), entry->member.state);
    hash = hash_string(hash, entry->rank.number.known ? "a rank" : entry->member.command);
    hash = hash_string(hash, entry->member.call);
    vector_for_each (frame, &entry->outline) {
        hash = hash_string(hash_string(hash, frame->function), path_basename(frame->file));
        hash = hash_number(hash_number(hash, (uint64_t)frame->line), frame->module_offset.value);
    }
    return hash;
}

static uint64_t process_key(const struct roster_entry *entry, int64_t pid)
{
    return hash_number(hash_string(HASH_START, entry->host), (uint64_t)pid);
}

static draft_list gather_drafts(struct arena *arena, const struct roster *roster,
                                const struct roster_entry *lead)
{
    draft_list drafts = {0};
    /* Both lead to a draft's position, counted from 1. */
    AUTO_MAP struct map by_stack = {0};
    AUTO_MAP struct map by_process = {0};
    vector_for_each (entry, &roster->entries) {
        const struct map_entry *known =
            map_find(&by_process, process_key(entry, entry->member.parent_pid));
        size_t parent = known ? known->index : 0;
        struct map_entry *slot = map_insert(&by_stack, hash_entry(entry, parent), NULL);
        if (slot->index == 0) {
            if (drafts.count >= MOST_STACKS && entry != lead)
                continue;
            *vector_push(arena, &drafts) = (struct draft){entry, parent};
            slot->index = drafts.count;
        }
        map_insert(&by_process, process_key(entry, entry->member.last_pid), NULL)->index =
            slot->index;
        struct draft *draft = &drafts.items[slot->index - 1];
        draft->leads |= entry == lead;
        vector_append(arena, &draft->pids, (uint64_t)entry->member.last_pid);
        if (entry->rank.number.known)
            vector_append(arena, &draft->ranks, entry->rank.number.value);
    }
    return drafts;
}

void stacks_record(const struct roster *roster, const struct roster_entry *lead,
                   struct report *report)
{
    struct arena *arena = &report->arena;
    AUTO_ARENA struct arena scratch = {0};
    draft_list drafts = gather_drafts(&scratch, roster, lead);
    vector_for_each (draft, &drafts) {
        const struct job_member *first = &draft->first->member;
        bool of_ranks = draft->ranks.count > 0;
        struct job_stack *stack = vector_push(arena, &report->job.stacks);
        *stack = (struct job_stack){
            .state = first->state,
            .count = (int64_t)draft->pids.count,
            .pids = report->job.hosts == 1 || !of_ranks ? ranges_format(arena, &draft->pids) : NULL,
            .ranks = ranges_format(arena, &draft->ranks),
            .command = of_ranks ? NULL : arena_string(arena, first->command),
            .call = arena_string(arena, first->call),
            .parent = (int64_t)draft->parent,
            .leads = draft->leads,
        };
        /* The bare addresses of a shell or a launcher would be noise. */
        vector_for_each (frame, &draft->first->outline)
            if (frame->function || of_ranks || draft->leads)
                vector_append(arena, &stack->frames, outline_frame(arena, frame));
    }
}
