/* Answers to addresses, in the words and layout of GNU addr2line. */
#pragma once

#include "base/map.h"
#include "symbols/module.h"

struct addr2line {
    bool addresses, functions, inlines, demangle, pretty, basenames; /* its flags */
    bool as_llvm;         /* the layout of llvm-symbolizer instead */
    struct map demangled; /* by mangled name */
    struct arena arena;
};

/* Writes the answers in the order of the addresses. On failure, errno has the cause. */
bool addr2line_answer(struct addr2line *style, struct module *module, const uint64_t *addresses,
                      size_t count, int descriptor);
/* Demangled, if the style says so. */
const char *addr2line_name(struct addr2line *style, const char *name);
void addr2line_free(struct addr2line *style);
