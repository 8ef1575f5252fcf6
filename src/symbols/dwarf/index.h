/*
 * From code addresses to functions, files and lines. A unit is read when an address in it is first
 * asked for, and what costly reading has yielded is kept in the cache for the next run.
 */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/files/finder.h"
#include "symbols/source_frame.h"

struct dwarf_index;

/* `program` is the path of the file that `elf` describes. All three must outlive the index. */
struct dwarf_index *dwarf_index_open(struct elf_file *elf, const char *program,
                                     struct finder *finder);
/* This is when the cache is written. */
void dwarf_index_close(struct dwarf_index *index);

/* Reads all that these addresses need in one pass, which is far quicker on a compressed file. */
void dwarf_index_prepare(struct dwarf_index *index, const uint64_t *addresses, size_t count);

size_t dwarf_index_look_up(struct dwarf_index *index, uint64_t address,
                           struct source_frame frames[static SOURCE_FRAMES_MAX]);

/* The first thing that was found damaged or missing, or NULL. */
const char *dwarf_index_problem(struct dwarf_index *index);
