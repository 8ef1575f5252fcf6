/* The small text files in which /proc describes a live process or thread. */
#pragma once

#include "base/vector.h"

#include <sys/types.h>

/* The text of /proc/ID/NAME; empty if it cannot be read. */
PRINTF_LIKE(3) struct slice proc_read(struct arena *arena, pid_t id, const char *name, ...);
/* Where the link /proc/ID/NAME points, or NULL. */
PRINTF_LIKE(3) char *proc_link(struct arena *arena, pid_t id, const char *name, ...);

typedef VECTOR(int) number_list;
/* The entries of a folder that are numbers, in order: processes, threads or descriptors. */
PRINTF_LIKE(2) number_list proc_list(struct arena *arena, const char *folder, ...);

/* The children of all of its threads, with those that have ended but were not waited for. */
number_list proc_list_children(struct arena *arena, pid_t pid);

/* As socket(), in the process's network namespace if that may be entered. */
int proc_open_socket_beside(pid_t id, int domain, int type, int protocol);

/* The rest of the line that starts with `label`, such as "PPid:", trimmed. */
struct slice proc_value(struct slice text, const char *label);
/* The decimal number at the start of that; 0 without one. */
uint64_t proc_number(struct slice text, const char *label);

/* Linux nests pid namespaces at most 32 deep. */
enum { PID_NAMESPACE_LEVELS = 33 };

/* The lines of /proc/ID/status that matter here. */
struct proc_status {
    char state; /* R, S, D, T, t, Z, ... */
    pid_t process, parent, tracer;
    uid_t uid, effective_uid;
    gid_t gid, effective_gid;
    uint64_t pending, blocked, ignored, caught; /* see signal_bit() */
    uint64_t permitted_capabilities, capabilities;
    bool no_new_privileges;
    uint64_t sleeps; /* how often it has given up the CPU */
    bool has_memory; /* a kernel thread and a zombie have none */
    size_t levels;   /* its id in each pid namespace, from ours inwards */
    pid_t ids[PID_NAMESPACE_LEVELS];
};

static inline uint64_t signal_bit(int number)
{
    return UINT64_C(1) << (number - 1);
}

/* Returns false if the thread is gone. */
bool proc_read_status(pid_t id, struct proc_status *status);

/* A thread's id in its own pid namespace. */
pid_t proc_inner_id(pid_t id);

/* A descriptor's flags, as open() takes them, from the text of its `fdinfo`. */
int proc_open_flags(struct slice fdinfo);

struct proc_stat {
    char name[16];
    char state;
    pid_t parent;
    uint64_t flags, threads;
    uint64_t cpu_ticks, page_faults, children_page_faults;
    int exit_status;      /* of a zombie, as wait() would give it */
    uint64_t start_ticks; /* since the machine booted */
};

/* Among the flags: the process has forked, and not run a program since. */
enum { PROC_FORKED_WITHOUT_EXEC = 0x40 };

/* Of one thread. Returns false if it is gone. */
bool proc_read_stat(pid_t id, struct proc_stat *stat);

/* For how long a process has run; 0 if it is gone. */
int64_t proc_age_ms(pid_t pid);

struct proc_call {
    long number;
    uint64_t arguments[6];
};

/* The system call in which a thread is blocked. Returns false if it is in none. */
bool proc_read_call(pid_t thread, struct proc_call *call);
