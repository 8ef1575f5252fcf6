/* The answer to one address, in the words and layout of GNU addr2line. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "symbols/module.h"

struct addr2line {
    bool addresses, functions, inlines, demangle, pretty, basenames; /* its flags */
    struct map demangled;                                            /* by mangled name */
    struct arena arena;
};

void addr2line_answer(struct addr2line *style, struct module *module, uint64_t address,
                      struct buffer *out);
void addr2line_free(struct addr2line *style);
