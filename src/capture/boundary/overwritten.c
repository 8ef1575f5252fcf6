/*
 * Writing to a loaded library's file changes its code at once. Truncating the file first, as cp
 * does, also throws away the pages that the loader had relocated. A later time on the file proves
 * neither, since a program may unpack a library and then load it.
 */
#include "base/clock.h"
#include "base/debug.h"
#include "base/file.h"
#include "capture/boundary/boundary.h"
#include "target/link_map.h"

#include <elf.h>
#include <sys/stat.h>

enum { MOST_OVERWRITTEN = 16, NEIGHBOURHOOD = 4 * KIB, MOST_COMPARED = 64, CLOCK_SLACK_MS = 20 };

struct library {
    const struct target_mapping *mapping; /* that holds the dynamic section */
    uint64_t bias, dynamic;
};

static bool points_into(struct target *target, const struct library *library, uint64_t pointer)
{
    const struct target_mapping *mapping =
        pointer >= library->bias ? target_mapping_at(target, pointer) : NULL;
    return mapping && string_equals(mapping->path, library->mapping->path);
}

/* Around its dynamic section, every relocated library has pointers to itself. */
static bool has_lost_relocations(struct target *target, const struct library *library)
{
    uint64_t word;
    if (!target_read(target, library->dynamic, &word, sizeof word))
        return target->proc_id != 0; /* a core may merely lack the page */
    for (uint64_t distance = 0; distance < NEIGHBOURHOOD; distance += sizeof word)
        if (points_into(target, library, target_u64(target, library->dynamic + distance)) ||
            points_into(target, library, target_u64(target, library->dynamic - distance)))
            return false;
    return true;
}

/* The process keeps its own copy of the dynamic section, in which only addresses were adjusted. */
static bool differs_from_file(struct target *target, const struct library *library, int file)
{
    uint64_t offset = library->mapping->offset + library->dynamic - library->mapping->start;
    Elf64_Dyn loaded, stored;
    for (size_t at = 0; at < MOST_COMPARED * sizeof loaded; at += sizeof loaded) {
        if (!target_read(target, library->dynamic + at, &loaded, sizeof loaded) ||
            loaded.d_tag == DT_NULL)
            return false;
        if (!file_read_at(file, &stored, sizeof stored, offset + at) ||
            stored.d_tag != loaded.d_tag)
            return true;
        uint64_t change = loaded.d_un.d_val - stored.d_un.d_val;
        if (change != 0 && change != library->bias && loaded.d_tag != DT_DEBUG)
            return true;
    }
    return false;
}

static int64_t modified_ms(const struct stat *status)
{
    return status->st_mtim.tv_sec * SECOND_MS + status->st_mtim.tv_nsec / (1000L * 1000);
}

static void examine_library(const struct crash *crash, const struct library *library)
{
    struct target *target = crash->target;
    struct report *report = crash->report;
    struct overwritten_library found = {.relocations_lost = has_lost_relocations(target, library)};
    bool differs = false;
    if (target->proc_id && !library->mapping->deleted) {
        AUTO_ARENA struct arena scratch = {0};
        AUTO_CLOSE int file =
            file_open_regular(AT_FDCWD, arena_format(&scratch, "/proc/%d/root%s", target->proc_id,
                                                     library->mapping->path));
        struct stat status;
        int64_t start_ms = clock_epoch_ms() - (int64_t)report->process.uptime_ms.value;
        if (fstat(file, &status) == 0 && modified_ms(&status) + CLOCK_SLACK_MS >= start_ms) {
            differs = differs_from_file(target, library, file);
            found.time = clock_format(&report->arena, modified_ms(&status));
            found.size = KNOWN((uint64_t)status.st_size);
        }
    }
    if (!found.relocations_lost && !differs)
        return;
    debug("boundary", "%s was overwritten: %s", library->mapping->path,
          found.relocations_lost ? "it has no pointer to itself" : "it is not what was loaded");
    found.path = arena_string(&report->arena, library->mapping->path);
    if (report->boundary.overwritten.count < MOST_OVERWRITTEN)
        vector_append(&report->arena, &report->boundary.overwritten, found);
}

void overwritten_examine(const struct crash *crash)
{
    AUTO_VECTOR link_list links = link_map_read(crash->target);
    vector_for_each (link, &links) {
        struct library library = {target_mapping_at(crash->target, link->dynamic), link->bias,
                                  link->dynamic};
        if (link != links.items && link->bias && library.mapping && library.mapping->path[0] == '/')
            examine_library(crash, &library);
    }
}
