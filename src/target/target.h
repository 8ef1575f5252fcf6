/*
 * A process under examination, live or in a core file, behind one interface: its memory, threads,
 * mappings and modules. target/live.h and target/core.h make one; nothing else knows which it is.
 *
 * The memory is untrusted. Every read can fail, and what it returns may be garbage.
 */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "cpu/cpu.h"
#include "symbols/module_set.h"

#include <signal.h>
#include <sys/types.h>

/* Memory is read by the smallest page that any kernel has. */
enum { TARGET_PAGE_SIZE = 4 * KIB, TARGET_LARGEST_PAGE = 64 * KIB };

/* An ELF file that is loaded in the process, or an object that a JIT compiler made in memory. */
struct target_module {
    const char *path; /* as the process knows it */
    const char *name; /* the last component of the path */
    uint64_t start, end;
    uint64_t bias;        /* an address in the process minus the same address in the file */
    struct module *file;  /* NULL if it is not at hand */
    const char *build_id; /* in hex, as found in the process; NULL without one */
    const struct libc
        *libc; /* that a static program has inside it, once target/libc.c has looked */
    bool generated;
};

struct target_mapping {
    uint64_t start, end;
    uint64_t offset;  /* of `start` in the file */
    const char *path; /* "" for anonymous memory; "[stack]" and the like as /proc has them */
    bool readable, writable, executable, shared, deleted;
    struct target_module *module; /* also set on a module's .bss */
};

struct target_thread {
    pid_t id;       /* in inquest's pid namespace */
    pid_t inner_id; /* in the process's own: the id that its memory holds */
    char name[16];
    bool running;               /* it was not blocked in a system call */
    bool uninterruptible;       /* it is in state D */
    struct registers registers; /* none may be known, or only pc and sp */
    uint64_t thread_pointer;    /* 0 if unknown; see libc/libc.h for what it points at */
    uint64_t pthread;           /* its pthread_t, the address of its descriptor; 0 if unknown */
    struct syscall syscall;
};

/* A signal as it was delivered to a thread. */
struct target_signal {
    pid_t thread;
    siginfo_t info;
    struct registers registers;
    bool number_only; /* the rest of `info` is not known */
};

struct target {
    const struct cpu *cpu;
    pid_t pid, inner_pid; /* as with a thread's ids */
    pid_t proc_id;        /* a thread whose folder in /proc speaks for the process; 0 for a core */
    bool forked;          /* it has not run a program since it was forked */
    VECTOR(struct target_thread) threads;
    VECTOR(struct target_mapping) mappings; /* in order of address */
    VECTOR(struct target_module *) modules; /* the program first; the pointers stay valid */
    VECTOR(struct target_module *) objects; /* see target_add_object() */
    struct module_set *files;               /* owns each module's file */
    struct arena arena;                     /* lasts as long as the target */

    struct page_cache *pages;
    struct target_source *source;
    struct map threads_by_inner_id, threads_by_pointer;
    struct map unwind_rules;  /* by address, for unwind/step.c */
    struct map frame_layouts; /* and for unwind/instructions.c */
    uint64_t descriptor_size; /* for target/libc.c */
};

void target_close(struct target *target);
DEFINE_CLEANUP(struct target *, target_close)
#define AUTO_TARGET AUTO(target_close_at)

/*
 * Adds a copy, and works out which call a restarted one was. A worker that the kernel runs for
 * io_uring has neither pc nor sp, and is left out.
 */
void target_add_thread(struct target *target, const struct target_thread *thread);

/* Reads all `size` bytes, through a cache of pages, or fails. */
bool target_read(struct target *target, uint64_t address, void *buffer, size_t size);

/* These return 0 where memory is unreadable, so a chain of pointers is checked once, at its end. */
uint64_t target_u64(struct target *target, uint64_t address);
uint32_t target_u32(struct target *target, uint64_t address);
uint16_t target_u16(struct target *target, uint64_t address);
uint8_t target_u8(struct target *target, uint64_t address);

/* A NUL-terminated string, cut at `limit` bytes. NULL if it is unreadable. */
char *target_string(struct target *target, uint64_t address, size_t limit, struct arena *arena);
/* Exactly `length` bytes, with a NUL added. NULL if they are unreadable. */
char *target_text(struct target *target, uint64_t address, size_t length, struct arena *arena);

/*
 * The instruction at the registers' pc, whose bytes go to `code`. See `struct cpu` for `reported`.
 */
bool target_instruction(struct target *target, const struct registers *registers, uint64_t reported,
                        uint8_t code[static INSTRUCTION_LIMIT], struct instruction *instruction);

/* Each of these returns NULL when there is none. */
const struct target_mapping *target_mapping_at(const struct target *target, uint64_t address);
struct target_module *target_module_at(const struct target *target, uint64_t address);
struct target_module *target_module_named(const struct target *target, const char *name_prefix);
const struct target_thread *target_thread_by_inner_id(const struct target *target, pid_t inner_id);
const struct target_thread *target_thread_by_pointer(const struct target *target, uint64_t pthread);

/* A return address that was read from the process, less any signature. */
uint64_t target_code_address(const struct target *target, uint64_t saved);

/* Of such a process only each thread's pc and sp are understood: its calls and its code are not. */
bool target_is_32_bit(const struct target *target);

/* Whether the process could run an instruction at this address. */
bool target_is_code(const struct target *target, uint64_t address);

/* Where a symbol lies in the process, local ones included; 0 if `module` is NULL or lacks it. */
uint64_t target_symbol(const struct target_module *module, const char *name);
/* The first module that exports the symbol. */
struct target_module *target_module_exporting(const struct target *target, const char *name);
/* The raw name of the function or variable that covers an address, and the offset into it. */
const char *target_symbol_at(const struct target *target, uint64_t address, uint64_t *offset);
/* The same, with the symbol's address in the process. */
bool target_symbol_covering(const struct target *target, uint64_t address, struct symbol *symbol);

/*
 * Adds an ELF object that describes the generated code in [start, end) by its run-time addresses.
 * From then on that code is unwound and named like any module's. The target takes over `image`,
 * which comes from malloc. Returns NULL if it is not ELF.
 */
struct target_module *target_add_object(struct target *target, const char *name, void *image,
                                        size_t size, uint64_t start, uint64_t end);
