#include "symbols/naming/sighting.h"

#include "base/map.h"
#include "names/roles.h"
#include "report/twins.h"

static bool is_machine_code(const struct frame *frame)
{
    return !frame_is_managed(frame) || frame->language == LANGUAGE_JULIA;
}

/* Some logs give bare addresses, and a list of modules apart from them. */
static void locate_in_modules(const struct report *report, struct frame *frame)
{
    if (frame->module_offset.known || !frame->address.known)
        return;
    vector_for_each (module, &report->modules) {
        uint64_t offset = frame->address.value - module->base.value;
        if (module->base.known && offset < module->size.value &&
            string_equals(frame->module ?: module->path, module->path)) {
            frame->module = module->path;
            frame->module_offset = KNOWN(offset);
            return;
        }
    }
}

/* Whether the log has shown which of the thread's frames, if any, took a signal. */
static bool shows_interruption(const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (frame->interrupted || frame->trampoline || frame->handler)
            return true;
    return false;
}

static enum address_kind kind_of(const struct frame *frame, const struct frame *callee,
                                 bool interruption_shown)
{
    if (frame->interrupted || frame->trampoline || frame->found_by == FOUND_BY_CONTEXT)
        return ADDRESS_EXACT;
    if (frame->found_by != FOUND_BY_LOG && frame->found_by != FOUND_BY_UNKNOWN)
        return ADDRESS_RETURN;
    if (callee && (callee->trampoline || (callee->handler && !frame->handler)))
        return ADDRESS_EXACT;
    if (!callee || frame->handler)
        return ADDRESS_EITHER;
    bool may_be_trampoline = !callee->function && (!callee->module || frame_is_system(callee));
    return may_be_trampoline && !interruption_shown ? ADDRESS_EITHER : ADDRESS_RETURN;
}

struct gathering {
    struct report *report;
    struct arena *arena;
    sighting_groups groups;
    struct map group_of; /* an index, by path */
};

static struct sighting *add_sighting(struct gathering *gathering, const char *path)
{
    bool added;
    struct map_entry *known = map_insert_text(&gathering->group_of, slice_of(path), &added);
    if (added) {
        known->index = gathering->groups.count;
        *vector_push(gathering->arena, &gathering->groups) = (struct module_sightings){
            .path = path, .listed = report_find_module(gathering->report, path)};
    }
    return vector_push(gathering->arena, &gathering->groups.items[known->index].list);
}

static void gather_thread(struct gathering *gathering, struct thread *thread, bool relevant)
{
    const struct frame *top = thread->failing ? thread_top_frame(thread) : NULL, *callee = NULL;
    bool interruption_shown = shows_interruption(thread);
    vector_for_each (frame, &thread->frames) {
        if (frame->inlined) {
            top += top == frame;
            continue;
        }
        if (is_machine_code(frame))
            locate_in_modules(gathering->report, frame);
        if (is_machine_code(frame) && frame->module)
            *add_sighting(gathering, frame->module) = (struct sighting){
                .frame = frame,
                .callee = callee,
                .kind = kind_of(frame, callee, interruption_shown),
                .has_inlined = frame > thread->frames.items && frame[-1].inlined,
                .faulted = frame == top,
                .relevant = relevant && !frame->handler,
            };
        callee = frame;
    }
}

sighting_groups sightings_gather(struct report *report, struct arena *arena)
{
    struct gathering gathering = {.report = report, .arena = arena};
    bool any_failing = report_failing_thread(report);
    AUTO_MAP struct map twins = {0};
    vector_for_each (thread, &report->threads)
        if (!twin_was_seen(&twins, &thread->frames))
            gather_thread(&gathering, thread, thread->failing || !any_failing);
    map_free(&gathering.group_of);
    return gathering.groups;
}
