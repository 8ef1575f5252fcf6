/* Which processes have a pipe, a socket or shared memory open. Having it is not using it. */
#pragma once

#include "base/map.h"
#include "target/proc.h"

/* Every process's pipes and sockets, read from /proc at the first question. Zero it to begin. */
struct open_ends {
    bool listed;
    struct map by_link;
    struct arena arena;
};

enum pipe_end { END_READING, END_WRITING, END_EITHER };

/* `link` is as /proc spells it: "pipe:[4711]". The list lasts until open_ends_free(). */
number_list open_ends_find(struct open_ends *ends, const char *link, enum pipe_end end);
void open_ends_free(struct open_ends *ends);

enum pipe_end pipe_end_of(pid_t id, int descriptor);

/* An address in memory that is shared between processes. */
struct shared_word {
    const char *key;
    number_list relatives; /* those of its parent, siblings and children that have it mapped */
};

/* Returns false for private memory. */
bool shared_word_find(struct arena *arena, pid_t pid, uint64_t address, struct shared_word *word);
