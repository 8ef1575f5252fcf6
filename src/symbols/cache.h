/*
 * The folder inquest/symbols in the user's cache, with a file for each debug file that was costly
 * to read. A file is only ever replaced whole, by renaming, so processes need no locks. The least
 * recently used files go when the folder outgrows its limit. Every failure is silent: the cache
 * saves time, and nothing else depends on it.
 */
#pragma once

#include "symbols/elf/elf_file.h"

struct cache_entry {
    char *path;         /* NULL where nothing can be cached */
    struct slice bytes; /* what is there now, mapped; the reader must check it */
    uint64_t limit;
};

struct cache_entry cache_open(const struct elf_file *file, uint64_t limit);
void cache_replace(const struct cache_entry *entry, const struct slice *pieces, size_t count);
void cache_close(struct cache_entry *entry);
