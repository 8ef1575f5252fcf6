/*
 * The copy of /proc/PID/maps that HotSpot, Ruby and old glibc print. It gives the modules, the
 * mapping at the fault address, and a module for each frame that has only an address.
 */
#pragma once

#include "report/report.h"

/* A map being read. Start with a zeroed one, after the signal's address is in the report. */
struct memory_map {
    uint64_t count;
    uint64_t end;      /* of the last mapping */
    bool fault_in_gap; /* the fault address lies between two mappings */
    const char *path;  /* of the file that the last mappings belong to */
    uint64_t base;     /* where that file begins */
    bool path_is_module;
    string_list deleted; /* files that were deleted or replaced while mapped */
};

/* False if the line is no mapping. */
bool memory_map_read(struct memory_map *map, struct report *report, struct slice line);

/* Draws what only the whole map shows. Call it after the frames have been read. */
void memory_map_finish(const struct memory_map *map, struct report *report);

/* Adds a module; past the limit on modules, returns NULL and leaves a note. */
struct loaded_module *log_add_module(struct report *report, struct slice path, struct number base,
                                     struct number size);

/* Completes a frame's module, offset and address from the report's modules; or each frame's. */
void log_place_frame(const struct report *report, struct frame *frame);
void log_place_frames(struct report *report);
