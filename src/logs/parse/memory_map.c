#include "logs/parse/memory_map.h"

#include "base/maps_line.h"

enum {
    MODULE_LIMIT = 4096,
    DELETED_LIMIT = 16,
    PLACED_FRAME_LIMIT = 4096,
    WHOLE_MAP_LINES = 20, /* a shorter map is an excerpt, and its gaps mean nothing */
};

struct loaded_module *log_add_module(struct report *report, struct slice path, struct number base,
                                     struct number size)
{
    if (report->modules.count >= MODULE_LIMIT) {
        report_add_note(report, "Only the first %d modules were read.", MODULE_LIMIT);
        return NULL;
    }
    struct loaded_module *module = vector_push(&report->arena, &report->modules);
    *module = (struct loaded_module){.path = report_text(report, path), .base = base, .size = size};
    return module;
}

/* A file is a module once any part of it is executable. Its other parts lie on either side. */
static void follow_file(struct memory_map *map, struct report *report,
                        const struct mapping *mapping, struct slice path)
{
    if (!slice_is(path, map->path ?: "")) {
        map->path = report_text(report, path);
        map->base = mapping->start.value - mapping->offset.value;
        map->path_is_module = false;
        if (mapping->deleted && map->deleted.count < DELETED_LIMIT)
            vector_append(&report->arena, &map->deleted, map->path);
    }
    if (!map->path_is_module && strchr(mapping->permissions, 'x'))
        map->path_is_module = log_add_module(report, path, KNOWN(map->base), (struct number){0});
    if (map->path_is_module)
        report->modules.items[report->modules.count - 1].size =
            KNOWN(mapping->end.value - map->base);
}

static void look_for_fault(struct memory_map *map, struct report *report,
                           const struct mapping *mapping, struct slice path)
{
    struct number address = report->signal.address;
    if (!address.known || address.value >= mapping->end.value)
        return;
    if (address.value >= mapping->start.value) {
        report->fault.mapping = *mapping;
        report->fault.mapping.path = report_text(report, path);
        report->fault.mapping.permissions = arena_string(&report->arena, mapping->permissions);
    } else if (address.value >= map->end) {
        map->fault_in_gap = true;
    }
}

bool memory_map_read(struct memory_map *map, struct report *report, struct slice line)
{
    struct maps_line parsed;
    /* A shell's last word can be glued to a line that was cut. */
    if (!maps_line_parse(slice_trim(slice_before(line, "Aborted")), &parsed))
        return false;

    struct slice path = parsed.path;
    struct mapping mapping = {
        .start = KNOWN(parsed.start),
        .end = KNOWN(parsed.end),
        .offset = KNOWN(parsed.offset),
        .permissions = parsed.permissions,
        .deleted = parsed.deleted,
    };
    if (slice_starts_with(path, "/"))
        follow_file(map, report, &mapping, path);
    look_for_fault(map, report, &mapping, path);
    map->end = mapping.end.value;
    map->count++;
    return true;
}

void memory_map_finish(const struct memory_map *map, struct report *report)
{
    /* Any other code says that something was mapped there, or that the address is not real. */
    const char *code = report->signal.code;
    bool may_be_unmapped =
        code ? string_equals(code, "SEGV_MAPERR")
             : string_equals(report->signal.name, "SIGSEGV") && report->signal.address.value != 0;
    if (map->fault_in_gap && map->count >= WHOLE_MAP_LINES && may_be_unmapped)
        report->fault.unmapped = !report->fault.mapping.start.known;
    log_place_frames(report);
}

static bool holds_frame(const struct loaded_module *module, const struct frame *frame)
{
    if (frame->address.known && module->base.known && module->size.known)
        return frame->address.value - module->base.value < module->size.value;
    return frame->module && string_equals(path_basename(module->path), frame->module);
}

void log_place_frame(const struct report *report, struct frame *frame)
{
    vector_for_each (module, &report->modules) {
        if (!holds_frame(module, frame))
            continue;
        /* A log's own name for the module may be a link's, and stays. */
        if (!frame->module || string_equals(path_basename(module->path), frame->module))
            frame->module = module->path;
        if (module->base.known && frame->address.known && !frame->module_offset.known)
            frame->module_offset = KNOWN(frame->address.value - module->base.value);
        if (module->base.known && frame->module_offset.known && !frame->address.known)
            frame->address = KNOWN(module->base.value + frame->module_offset.value);
        return;
    }
}

void log_place_frames(struct report *report)
{
    size_t placed = 0;
    vector_for_each (thread, &report->threads)
        vector_for_each (frame, &thread->frames)
            if (!frame_is_managed(frame) && placed++ < PLACED_FRAME_LIMIT)
                log_place_frame(report, frame);
}
