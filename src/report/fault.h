/* How a crash began: the signal as the system gave it, and what the instruction really did. */
#pragma once

#include "report/pointer.h"

/* A fault below this address is a null pointer plus an offset. */
enum { NULL_PAGE_END = 64 * KIB };

struct signal {
    const char *name; /* "SIGSEGV"; on Windows, "EXCEPTION_ACCESS_VIOLATION" */
    const char *code; /* "SEGV_MAPERR", "SI_KERNEL", "SI_USER"; on macOS "KERN_INVALID_ADDRESS" */
    struct number address;
    int64_t sender_pid;
    const char *sender_command;
};

enum access {
    ACCESS_UNKNOWN,
    ACCESS_READ,
    ACCESS_WRITE,
    ACCESS_EXECUTE,
};
extern const char *const access_names[ACCESS_EXECUTE + 1];

struct mapping {
    const char *path; /* or "[heap]", "[stack]", "STACK GUARD"; NULL if anonymous */
    struct number start, end, offset;
    const char *permissions; /* "rw-p" */
    bool deleted;
};

struct fault {
    const char *instruction; /* "movsd xmm0, qword ptr [rax + 8]" */
    const char *bytes;       /* its bytes, in hex */
    enum access access;
    struct number address; /* the true one, where the system says 0 for a non-canonical pointer */
    int64_t size;
    const char *base_register; /* the register that held the bad pointer */
    struct number base_value;
    struct bad_pointer pointer;
    struct number divisor;  /* of a division that trapped */
    struct mapping mapping; /* at the address */
    bool unmapped;          /* the memory map is known, and has nothing there */
};

/* Linux's names for a signal and for its si_code, or NULL. */
const char *signal_name(int number);
const char *signal_code_name(int number, int code);
/* Linux's number for a name such as "SIGSEGV", or 0. */
int signal_number(const char *name);
/* The name for a description as strsignal() and shells print it, "Bus error"; or NULL. */
const char *signal_name_for_description(struct slice description);

extern const struct record signal_record, fault_record;
