/* What a kind of target, live or core, provides; and what it builds its target with. */
#pragma once

#include "base/cursor.h"
#include "target/target.h"

struct target_source {
    /* Reads all `size` bytes, or fails. */
    bool (*read)(struct target *target, uint64_t address, void *buffer, size_t size);
    /* The file of a module whose first mapping is given, added to `target->files`; or NULL. */
    struct module *(*open_file)(struct target *target, const struct target_module *module,
                                const struct target_mapping *first);
    void (*close)(struct target_source *source);
};

/* Takes over `source`. The threads and mappings are vectors on the heap. */
struct target *target_new(struct target_source *source, struct module_set *files);

/* Takes registers, the thread pointer and the system call from an NT_PRSTATUS register set. */
void target_read_regset(struct target *target, const void *regset, struct extra_registers extra,
                        struct target_thread *thread);
void target_forget_threads(struct target *target);

void target_forget_memory(struct target *target);

/* Finds the modules among the mappings, and keeps those that it has found before. */
void target_find_modules(struct target *target);
/* Adds a module that the mappings do not name, given its file and where it was loaded. */
void target_add_module(struct target *target, const char *path, struct module *file, uint64_t bias);
/* Whether the module's code overlaps [start, end); true if its file is not there to say. */
bool target_module_has_code_in(const struct target_module *module, uint64_t start, uint64_t end);
/* Makes the module that holds this address the first. */
void target_set_program(struct target *target, uint64_t address);
/* Rebuilds a module's file from its loaded segments, and adds it to `target->files`; or NULL. */
struct module *target_copy_module(struct target *target, const struct target_module *module);

/* An entry of the auxiliary vector, such as AT_ENTRY; 0 if it is absent. */
uint64_t auxv_value(struct cursor auxv, uint64_t type);
