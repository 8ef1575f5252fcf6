/*
 * A path begins at a local variable. A step is a symbol, which is looked up in the large hashes
 * among an object's first instance variables. The text is that of a String, or a class's name.
 */
#pragma once

#include "runtimes/probe.h"
#include "runtimes/ruby/frames.h"

bool ruby_probe(struct ruby *ruby, const struct ruby_frames *frames, struct probe probe,
                struct buffer *out);
