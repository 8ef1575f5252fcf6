/*
 * What differs between processors: the register file, how Linux lays it out for debuggers, the
 * numbers of system calls, and what an instruction's bytes say of the access that it makes.
 * Everything else in inquest works with registers by their DWARF numbers and asks a `struct cpu`.
 *
 * A processor is named only in cpu/, in libc/, in the parsers of logs, and in files that are called
 * after it; tools/check-layers sees to that. To add one, in the order in which things start to
 * work:
 *
 *  1. Logs and `symbolize`: its spellings in logs/parse/platform.c, its relocations in
 *     cpu/relocation.c.
 *  2. Cores: cpu/NAME.h with its DWARF numbers, cpu/NAME.c with its `struct cpu`, a row of
 *     `cpu_table`, and an ABI in each file of libc/. tests/unit/test_unwind.c then asks for its
 *     call instruction, and unwinds synthetic stacks with it.
 *  3. `run` and `attach`: a branch of cpu/native.h, and supervise/ptrace/machine_NAME.c. Without
 *     either, the build for that processor fails.
 *  4. Generated code: NAME.c with a port in runtimes/hotspot/ and runtimes/go/, and
 *     runtimes/dotnet/unwind_NAME.c. Without them a report notes that those frames are missing.
 *     runtimes/ruby/yjit_NAME.c is needed only if YJIT keeps no frame pointer.
 *  5. A row of tests/vm/machines.py, and a cross file in tools/.
 */
#pragma once

#include "cpu/effect.h"
#include "report/fault.h"

enum {
    REGISTER_LIMIT = 33,
    REGSET_WORD_LIMIT = 34, /* also enough for a signal context */
    SYSCALL_ARGUMENTS = 6,
    CALL_WINDOW = 8,
    INSTRUCTION_LIMIT = 15,
    REFERENCE_WINDOW = 32,
};

/* The general registers of one frame, by DWARF number. Outer frames know only some of them. */
struct registers {
    const struct cpu *cpu;
    uint64_t known; /* bit N is set when values[N] is valid */
    uint64_t values[REGISTER_LIMIT];
};

/* The system call that a thread is in. */
struct syscall {
    const char *name; /* NULL outside a system call, or in one that does not block */
    uint64_t arguments[SYSCALL_ARGUMENTS];
    int64_t result; /* so far: a call that was still waiting has an error that restarts it */
};

/* What some processors keep outside the register set that debuggers are given. */
struct extra_registers {
    uint64_t thread_pointer;
    uint64_t first_argument; /* of the last system call, or LOST_ARGUMENT */
};
#define LOST_ARGUMENT UINT64_MAX

/* The thread's last hardware fault, as a signal context has it. It may be long past. */
struct trap {
    int signal, code;
    uint64_t address;
};

struct syscall_name {
    long number;
    const char *name;
};

enum instruction_kind {
    INSTRUCTION_OTHER,
    INSTRUCTION_CALL,
    INSTRUCTION_JUMP,
    INSTRUCTION_RETURN,
    INSTRUCTION_DIVIDE,
};

/* A decoded instruction, with the one access of it that is most likely to have faulted. */
struct instruction {
    char text[200];
    unsigned length;
    enum instruction_kind kind;
    enum access access;
    unsigned size; /* of the access, in bytes */
    bool has_address;
    uint64_t address;
    int base_register;     /* the register that supplied the address, or -1 */
    struct number divisor; /* where a register holds it */
};

struct cpu {
    const char *name; /* as a report's `process.arch` spells it */
    unsigned elf_machine;
    int register_count;
    const char *const *register_names;
    int pc, sp, fp;
    int result, this_pointer; /* where a function returns a pointer, and a method gets its object */
    int link;                 /* where a call leaves its return address; -1 for the stack */
    const uint8_t *argument_registers; /* of a system call */
    uint64_t callee_saved;             /* a bit for each register that survives a call */
    unsigned address_bits;             /* the most that a program's addresses have */
    bool signs_return_addresses;       /* in the bits above those in use */
    int call_number;                   /* the register that keeps a system call's number, or -1 */

    /*
     * Where the system blames address 0 for a pointer that no address could be, the registers that
     * are likely to hold that pointer. NULL where it reports the pointer itself.
     */
    const char *first_argument, *first_argument_on_windows;
    const char *const *scratch_registers;

    /* The kernel's NT_PRSTATUS register set: its size, and the word that holds each register. */
    size_t regset_size;
    const uint8_t *regset_words;
    int regset_thread_pointer; /* -1 where it has a register set of its own */

    /* A signal frame: the trampoline's code, and where siginfo and registers lie above its sp. */
    const uint8_t *trampoline_code;
    size_t trampoline_size;
    size_t syscall_size; /* of the instruction with which the trampoline ends */
    size_t signal_info_offset, signal_context_offset;
    const uint8_t *signal_context_words;

    const struct syscall_name *syscalls; /* those that can block; ends with a NULL name */

    /*
     * The call that a stopped thread was in. `code` is the CALL_WINDOW bytes centred on its pc.
     * `first_argument` stands in where the call's result has overwritten that.
     */
    struct syscall (*read_syscall)(const uint64_t *regset, const uint8_t *code,
                                   uint64_t first_argument);
    struct trap (*read_trap)(const uint64_t *signal_context);
    /*
     * Whether the CALL_WINDOW bytes before a return address end in a call; `*callee` is 0 if
     * indirect.
     */
    bool (*follows_call)(const uint8_t *before, uint64_t return_address, uint64_t *callee);
    /* The address that REFERENCE_WINDOW bytes of code name by their first instruction; or 0. */
    uint64_t (*find_reference)(const uint8_t *code, uint64_t address);
    /* `reported` is the address that the system blamed; it picks among several operands. */
    bool (*decode)(const uint8_t *code, size_t size, const struct registers *registers,
                   uint64_t reported, struct instruction *instruction);
    bool (*decode_effect)(const uint8_t *code, size_t size, uint64_t pc, struct effect *effect);
};

/* Every processor; ends with NULL. */
extern const struct cpu *const cpu_table[];

const struct cpu *cpu_native(void);
/* These two return NULL for a processor that is not supported. */
const struct cpu *cpu_by_machine(unsigned elf_machine);
const struct cpu *cpu_by_name(const char *name);

/* The DWARF number of a register, or -1. */
int cpu_register_number(const struct cpu *cpu, const char *name);
const char *cpu_syscall_name(const struct cpu *cpu, long number);

/* Reads an NT_PRSTATUS register set (`struct user_regs_struct`) of `cpu->regset_size` bytes. */
struct registers registers_from_regset(const struct cpu *cpu, const void *regset);
struct registers registers_from_signal_context(const struct cpu *cpu, const uint64_t *context);

static inline bool registers_have(const struct registers *registers, int number)
{
    return number >= 0 && number < REGISTER_LIMIT && (registers->known >> number & 1);
}

/* 0 for a register that is not known. */
static inline uint64_t registers_get(const struct registers *registers, int number)
{
    return registers_have(registers, number) ? registers->values[number] : 0;
}

static inline void registers_set(struct registers *registers, int number, uint64_t value)
{
    registers->values[number] = value;
    registers->known |= UINT64_C(1) << number;
}

static inline uint64_t registers_pc(const struct registers *registers)
{
    return registers_get(registers, registers->cpu->pc);
}

static inline uint64_t registers_sp(const struct registers *registers)
{
    return registers_get(registers, registers->cpu->sp);
}

static inline uint64_t registers_fp(const struct registers *registers)
{
    return registers_get(registers, registers->cpu->fp);
}

/* The registers of a frame of which only these three are known. */
static inline struct registers registers_make(const struct cpu *cpu, uint64_t pc, uint64_t sp,
                                              uint64_t fp)
{
    struct registers registers = {.cpu = cpu};
    registers_set(&registers, cpu->pc, pc);
    registers_set(&registers, cpu->sp, sp);
    registers_set(&registers, cpu->fp, fp);
    return registers;
}
