/*
 * Stacks merged from their outermost frames inward. A bundle is the run of frames that some of them
 * share, and forks where they part.
 */
#pragma once

#include "output/view/thread_sets.h"

struct bundle {
    thread_sets sets;  /* they keep their order, so the first is the one that matters most */
    size_t start, end; /* its frames, counted from the outermost */
    int forks;         /* how many lie above it */
};
typedef VECTOR(struct bundle) bundle_list;

/* The bundles that go on where this one ends. Forking a root, `{sets}`, gives the outermost. */
bundle_list bundle_fork(struct arena *arena, const struct bundle *parent);
