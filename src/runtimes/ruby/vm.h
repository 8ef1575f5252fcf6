/*
 * A Ruby VM in a target. Ruby exports its version but, from 3.3, none of its state, so the VM and
 * its table of symbols are found by their shape in the library's data. That serves stripped builds
 * too, and proves on the way that the layout fits.
 */
#pragma once

#include "base/map.h"
#include "runtimes/ruby/layout.h"
#include "runtimes/runtime.h"

#define RUBY_VERSION(major, minor) ((major)*100 + (minor))

enum { RUBY_WORD = sizeof(uint64_t) };

struct ruby {
    struct workspace *workspace;
    struct target *target;
    const struct target_module *module;
    unsigned version; /* as RUBY_VERSION() makes it */
    struct ruby_offsets at;

    uint64_t vm;
    uint64_t symbol_chunks; /* the variable that holds the array of symbols' names; or 0 */
    uint64_t zjit_entry;    /* a variable that is set once ZJIT has started; or 0 */
    uint32_t class_path, class_attached; /* offsets in a class; 0 if not needed or not found */
    bool threads_fit;                    /* the offsets from `thread_status` on can be trusted */

    /* What was read at this stop. */
    struct arena scratch;
    struct map labels, paths;
};

/*
 * Finds Ruby, adds it to the report and fits its layout. False if the process has none, or one
 * that cannot be read, which a note then says.
 */
bool ruby_identify(struct ruby *ruby, struct workspace *workspace);

static inline uint64_t ruby_word(const struct ruby *ruby, uint64_t address)
{
    return target_u64(ruby->target, address);
}
