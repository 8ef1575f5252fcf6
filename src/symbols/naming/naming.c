#include "symbols/naming/naming.h"

#include "base/stage.h"
#include "names/names.h"
#include "names/roles.h"
#include "report/twins.h"
#include "symbols/naming/identify.h"
#include "symbols/naming/notes.h"
#include "symbols/naming/quoting.h"

/* How many of a thread's innermost managed frames get source lines, besides the user's own. */
enum { MOST_QUOTED_FRAMES = 8 };

struct naming {
    struct report *report;
    struct module_set *set;
    bool everything;
    struct map inlined; /* by the address of a frame, the frame_list that goes before it */
    struct quoter quoter;
    struct symbol_gaps gaps;
    struct arena arena;
};

static bool wants_lines(const struct naming *naming, const struct module_sightings *group)
{
    if (naming->everything || module_role(group->path) == ROLE_USER)
        return true;
    const struct signal *signal = &naming->report->signal;
    if (!string_is_any(signal->name, "SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE") ||
        string_starts_with_any(signal->code, "SI_USER", "SI_TKILL", "SI_QUEUE"))
        return false;
    vector_for_each (sighting, &group->list)
        if (sighting->faulted)
            return true;
    return false;
}

/* A log's name stays, unless it is only the nearest exported symbol and the true one is known. */
static void name_from_symbols(struct naming *naming, const struct sighting *sighting)
{
    struct frame *frame = sighting->frame;
    struct symbol symbol;
    if (frame->line || (frame->function && !frame->symbol_offset.known) ||
        !module_symbol_at(sighting->module, sighting_instruction(sighting), &symbol))
        return;
    uint64_t offset = sighting->position.value - symbol.address;
    if (frame->function && frame->symbol_offset.value <= offset)
        return;
    frame_set_symbol(&naming->report->arena, frame, slice_of(symbol.name));
    frame->symbol_offset = KNOWN(offset);
}

static void take_source(struct naming *naming, const struct sighting *sighting,
                        const struct source_frame *source, struct frame *frame)
{
    struct arena *arena = &naming->report->arena;
    enum language language = language_of_dwarf(source->language);
    if (!frame->function && source->function)
        frame_set_symbol(arena, frame, slice_of(source->function));
    if (source->full_name && (language == LANGUAGE_JULIA || !frame->symbol)) {
        frame->function = arena_string(arena, source->full_name);
        frame->symbol = frame->inlined ? NULL : frame->symbol;
    }
    if (frame->language == LANGUAGE_UNKNOWN || language == LANGUAGE_JULIA)
        frame->language = language ?: language_of_file(source->file);
    frame->file = arena_string(arena, source->file) ?: frame->file;
    /* For generated code, Julia gives line -1. */
    frame->line = source->file && source->line <= INT32_MAX ? source->line : 0;
    quoter_trace_cython(&naming->quoter, frame, module_file(sighting->module));
    if (sighting->relevant)
        quoter_quote(&naming->quoter, frame, module_file(sighting->module));
}

static void name_from_dwarf(struct naming *naming, const struct sighting *sighting)
{
    struct frame *frame = sighting->frame;
    struct source_frame sources[SOURCE_FRAMES_MAX];
    size_t count = module_source_frames(sighting->module, sighting_instruction(sighting), sources);
    if (count == 0)
        return;
    take_source(naming, sighting, &sources[count - 1], frame);

    frame_list *inlined = arena_new(&naming->arena, frame_list);
    for (size_t i = 0; i + 1 < count; i++) {
        struct frame *inner = vector_push(&naming->arena, inlined);
        *inner = (struct frame){.module = frame->module,
                                .archive = frame->archive,
                                .address = frame->address,
                                .module_offset = frame->module_offset,
                                .found_by = frame->found_by,
                                .inlined = true,
                                .interrupted = frame->interrupted,
                                .handler = frame->handler};
        take_source(naming, sighting, &sources[i], inner);
    }
    if (inlined->count > 0)
        map_insert(&naming->inlined, (uintptr_t)frame, NULL)->pointer = inlined;
}

/* Julia prints "NAME at sys.so (unknown line)". That tells the source file, but not the line. */
static void name_file_only(struct naming *naming, const struct sighting *sighting)
{
    struct frame *frame = sighting->frame;
    struct symbol symbol;
    struct source_frame sources[SOURCE_FRAMES_MAX];
    if (!frame->function ||
        !module_symbol_named(sighting->module, frame->symbol ?: frame->function, &symbol))
        return;
    size_t count = module_source_frames(sighting->module, symbol.address, sources);
    if (count > 0)
        frame->file = arena_string(&naming->report->arena, sources[count - 1].file);
}

/* Any other frame has been through this stage already, or through the like of it. */
static bool lacks_source(const struct sighting *sighting)
{
    return !sighting->frame->file && !sighting->has_inlined && !sighting->frame->trampoline;
}

static void add_sources(struct naming *naming, const struct module_sightings *group)
{
    /* Only a JIT's objects are several modules under one name, and they are small. */
    struct module *module = group->list.items[0].module;
    AUTO_VECTOR VECTOR(uint64_t) addresses = {0};
    vector_for_each (sighting, &group->list)
        if (lacks_source(sighting) && sighting->position.known && sighting->module == module)
            vector_append(NULL, &addresses, sighting_instruction(sighting));
    if (addresses.count > 0)
        module_prepare(module, addresses.items, addresses.count);

    vector_for_each (sighting, &group->list) {
        if (!lacks_source(sighting))
            continue;
        if (sighting->position.known)
            name_from_dwarf(naming, sighting);
        else if (sighting->relevant)
            name_file_only(naming, sighting);
        naming->gaps.any_filled |= !lacks_source(sighting);
    }
}

/* Returns whether any frame that the report is about is left without a name. */
static bool add_names(struct naming *naming, const struct module_sightings *group)
{
    bool any_left = false;
    vector_for_each (sighting, &group->list) {
        const char *before = sighting->frame->function;
        if (sighting->position.known)
            name_from_symbols(naming, sighting);
        naming->gaps.any_filled |= sighting->frame->function != before;
        any_left |= sighting->relevant && !sighting->frame->function;
    }
    return any_left;
}

static bool lacks_anything(const struct module_sightings *group, bool with_lines)
{
    vector_for_each (sighting, &group->list)
        if (!sighting->frame->function || (with_lines && lacks_source(sighting)))
            return true;
    return false;
}

static void name_module(struct naming *naming, struct module_sightings *group)
{
    bool with_lines = wants_lines(naming, group);
    if (!lacks_anything(group, with_lines))
        return;
    enum identity found = identify_module(naming->report, naming->set, group);
    if (found == IDENTITY_FOUND) {
        if (with_lines || add_names(naming, group)) {
            module_download_dwarf(group->list.items[0].module);
            add_names(naming, group);
        }
        if (with_lines)
            add_sources(naming, group);
    }
    gaps_add_module(&naming->gaps, naming->report, group, found, with_lines);
}

static const frame_list *inlined_into(const struct naming *naming, const struct frame *frame)
{
    static const frame_list none;
    const struct map_entry *entry = map_find(&naming->inlined, (uintptr_t)frame);
    return entry ? entry->pointer : &none;
}

/* A run of frames that repeats grows by the calls inlined into it, and begins with the first. */
static struct recursion grown_recursion(const struct naming *naming, const struct thread *thread,
                                        const struct frame *first)
{
    struct recursion recursion = first->recursion;
    int64_t length = MIN(recursion.frames, thread->frames.items + thread->frames.count - first);
    for (int64_t i = 0; i < length; i++)
        recursion.frames += (int64_t)inlined_into(naming, first + i)->count;
    return recursion;
}

static bool has_inlined(const struct naming *naming, const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (inlined_into(naming, frame)->count > 0)
            return true;
    return false;
}

static void insert_inlined(struct naming *naming, struct thread *thread)
{
    struct arena *arena = &naming->report->arena;
    frame_list frames = {0};
    vector_for_each (frame, &thread->frames) {
        size_t first = frames.count;
        const frame_list *inlined = inlined_into(naming, frame);
        vector_for_each (inner, inlined)
            vector_append(arena, &frames, *inner);
        vector_append(arena, &frames, *frame);
        vector_last(&frames)->recursion = (struct recursion){0};
        frames.items[first].recursion = grown_recursion(naming, thread, frame);
    }
    thread->frames = frames;
}

/* Only where the process itself gave the paths, just now: a log could name any file. */
static void quote_managed_frames(struct naming *naming)
{
    struct report *report = naming->report;
    bool any_failing = report_failing_thread(report);
    AUTO_MAP struct map twins = {0};
    vector_for_each (thread, &report->threads) {
        if (twin_was_seen(&twins, &thread->frames))
            continue;
        const struct frame *own = thread_own_frame(thread);
        unsigned quoted = thread->failing || !any_failing ? 0 : MOST_QUOTED_FRAMES;
        vector_for_each (frame, &thread->frames)
            if (frame_is_managed(frame) && (quoted++ < MOST_QUOTED_FRAMES || frame == own))
                quoter_quote(&naming->quoter, frame, NULL);
    }
}

void symbols_name_frames(struct report *report, struct module_set *set, bool everything)
{
    stage_enter("symbolize");
    if (report->process.os && !string_equals(report->process.os, "linux"))
        return;
    struct naming naming = {.report = report,
                            .set = set,
                            .everything = everything,
                            .quoter = {.report = report, .finder = module_set_finder(set)}};

    sighting_groups groups = sightings_gather(report, &naming.arena);
    /* Notes and quotes depend on whose the code is, which modules and files tell already. */
    if (groups.count > 0 || module_set_has_process(set))
        report_classify(report);
    vector_for_each (group, &groups)
        name_module(&naming, group);
    if (naming.inlined.count > 0)
        vector_for_each (thread, &report->threads)
            if (has_inlined(&naming, thread))
                insert_inlined(&naming, thread);
    if (module_set_has_process(set)) {
        report_classify(report); /* the rest of the capture goes by the parts that names show */
        quote_managed_frames(&naming);
        gaps_add_changed(&naming.gaps, report, set);
    }
    gaps_write_note(&naming.gaps, report, set);

    quoter_free(&naming.quoter);
    map_free(&naming.inlined);
    arena_free(&naming.arena);
}
