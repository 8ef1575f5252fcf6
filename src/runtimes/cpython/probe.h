/* A path begins at a local variable, and its steps are attributes. */
#pragma once

#include "runtimes/cpython/frames.h"
#include "runtimes/probe.h"

bool cpython_probe(struct cpython *python, const cpython_frames *frames, struct probe probe,
                   struct buffer *out);
