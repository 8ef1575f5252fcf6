/* The header and notes of a core: its threads, its process, and the files that were mapped. */
#pragma once

#include "base/cursor.h"
#include "target/core.h"

#include <elf.h>

enum { CORE_NOTES_LIMIT = 512 * MIB };

struct core_thread {
    pid_t id;
    int signal;
    const void *regset;
    struct extra_registers extra;
};

struct core_mapped_file {
    uint64_t start, end, offset;
    const char *path;
};

/* It points into the bytes that were parsed. */
struct core_notes {
    VECTOR(struct core_thread) threads; /* the one that took the signal is first */
    VECTOR(struct core_mapped_file) files;
    struct cursor auxv;
    const void *signal_info; /* the first thread's siginfo_t, or NULL */
    bool by_debugger;
    pid_t pid, parent_pid;
    uint64_t flags, uid, gid;
    struct slice name, command; /* the command is cut at 80 bytes */
};

/* The processor of a core that can be read; otherwise NULL. */
const struct cpu *core_header_cpu(const Elf64_Ehdr *header, struct error *error);

/* Adds the notes of one PT_NOTE segment, as far as they can be read. */
void core_notes_parse(struct cursor bytes, const struct cpu *cpu, struct arena *arena,
                      struct core_notes *notes);

/* The signal of the first thread, which must be there. */
struct target_signal core_notes_signal(const struct core_notes *notes, const struct cpu *cpu);
