/*
 * Local variables have no names here, so a path begins at a class: a pattern for its name without
 * the package, which one object in the frame must have. Its steps are fields.
 */
#pragma once

#include "runtimes/hotspot/vm.h"
#include "runtimes/probe.h"

bool java_probe(struct vm *vm, struct probe probe, struct buffer *out);
