/*
 * The state of the CPU as logs print it: rows of registers, and the bytes at the program counter.
 *
 *     RAX=0x0000000000000000, R8 =0x00002ad0a288b2f0        RIP=00007F2B00FBA3B9 GS=0000
 *     rax: 0x0000000000000000 rbx: 0xc000000000000000
 */
#pragma once

#include "report/report.h"

/* Reads the registers at the front of a line into the thread; false if there is none. */
bool log_read_registers(struct report *report, struct thread *thread, struct slice line);

/*
 * An address that is printed in the full width of the report's CPU. It is unknown if it has fewer
 * digits: cut off after its leading zeroes, any address would pass for null.
 */
struct number log_read_address(const struct report *report, struct slice digits);

enum { LOG_CODE_LIMIT = 16 }; /* no instruction is longer */

/* The bytes from the program counter on. */
struct log_code {
    uint8_t bytes[LOG_CODE_LIMIT];
    size_t size;
};

/* Adds a row of hex bytes, or of little-endian words, but for its first `skip` bytes. */
void log_code_add(struct log_code *code, struct slice row, size_t skip);

/*
 * Completes the report's fault, once the signal, the CPU and the thread's registers are in: from
 * the instruction if `code` is given and decodes, and from x86's page fault error code.
 */
void log_describe_fault(struct report *report, const struct thread *thread,
                        const struct log_code *code);

/* What an x86 page fault's error code says of the access. */
enum access log_page_fault_access(uint64_t error_code);

/* From "READ", "Previous atomic write" and the like. */
enum access log_access_named(struct slice words);
