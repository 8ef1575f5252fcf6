/*
 * A path begins at a symbol in the task's local storage, whose value is a vector. Its one step is a
 * field that holds a String in each item, and the text is those with slashes between them.
 */
#pragma once

#include "runtimes/julia/process.h"
#include "runtimes/probe.h"

bool julia_probe(struct julia *julia, struct probe probe, struct buffer *out);
