/*
 * A core file as a target: the kernel's, gcore's or QEMU's. A core holds the pages that the process
 * changed; the rest is read from the files that it had mapped, if they are still the same.
 */
#pragma once

#include "base/error.h"
#include "target/target.h"

/* What a core says besides the state of the process. Strings last as long as the target. */
struct core_facts {
    pid_t parent_pid;
    uint64_t uid, gid;
    const char *name;
    string_list command;
    struct target_signal signal; /* `info.si_signo` is 0 if there was none */
    uint64_t size, missing_size; /* of the file: what it should be, and how much has been cut off */
    bool by_debugger;            /* which stops a signal before the process has had it */
    bool unchecked; /* it lacks a module's build id, so that file had to be taken on trust */
};

/* The descriptor must be seekable, and stay open as long as the target. */
struct target *core_open(struct module_set *files, int descriptor, struct core_facts *facts,
                         struct error *error);
