/* What is known of the Go runtime in one process. */
#pragma once

#include "runtimes/go/layout.h"
#include "runtimes/go/port.h"

/* A goroutine that will unlock a mutex as one of its functions returns. */
struct go_deferral {
    int64_t thread;
    uint64_t mutex;
};

/* Valid for one stop. */
struct go_snapshot {
    struct arena arena;
    address_list goroutines;
    struct map machines;  /* each runtime.m that runs a goroutine, by its thread's id */
    struct map frames;    /* by address; see frames.c */
    struct map functions; /* likewise */
    struct map reasons;   /* the words for a wait, by its number */
    VECTOR(struct go_deferral) deferrals;
};

struct go {
    struct workspace *workspace;
    struct target *target;
    const struct go_port *port;
    struct go_table table;
    struct go_layout layout;
    bool has_layout;                       /* without it, only the stacks of threads are read */
    uint64_t all_goroutines, wait_reasons; /* the runtime's variables, once they are found */
    struct go_snapshot now;
};

#define go_field(go, object, field) go_word(go, object, (go)->layout.field)

static inline uint64_t go_word(struct go *go, uint64_t object, uint64_t offset)
{
    return object ? target_u64(go->target, object + offset) : 0;
}
