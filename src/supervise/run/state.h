/*
 * The supervisor's state, shared by its parts:
 *
 *     supervisor.c   the loop
 *     command.c      the command's beginning and end
 *     adopt.c        takes on running processes, where there is no command
 *     events.c       answers each stop and death of a tracee
 *     screening.c    has each new executable looked at
 *     aside.c        lets go of what cannot run traced
 *     jobs.c         runs the workers that make reports
 *     growth.c       catches a process that is filling the memory
 *     timeout.c      ends a command that takes too long
 */
#pragma once

#include "supervise/run/inbox.h"
#include "supervise/run/link.h"
#include "supervise/run/program.h"
#include "supervise/run/streams.h"
#include "supervise/run/supervisor.h"
#include "supervise/run/tree.h"

#define SUPERVISOR_NAME "inquest-tracer"

/* Not PTRACE_O_EXITKILL: if the supervisor is killed, the command is to run on. */
enum {
    TRACE_PROCESS =
        PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD,
    TRACE_FAMILY = TRACE_PROCESS | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK,
};

/* One trigger on its way to a report. */
struct job {
    struct trigger trigger;
    int64_t queued_at;
    struct worker worker; /* its pid is 0 while the job waits for one */
    bool awaited;         /* the caller is not to go on before it is done */
    bool holding;
    bool concluding;  /* it follows the snapshots of a family, and has no process of its own */
    bool summarizing; /* the inspection has failed */
    bool delivering;  /* the report may be out */
    struct error failure;
};

/* A process that waits after its exec until its executable has been looked at. */
struct screening {
    pid_t pid;
    uint64_t identity;
    struct worker worker; /* its pid is 0 if another screening reads the same file */
};

/* The private memory of a process. */
struct footprint {
    int64_t asked_kib, touched_kib;
};

enum timeout_phase {
    TIMEOUT_PENDING,
    TIMEOUT_EXAMINING, /* the tree runs on, and may still crash */
    TIMEOUT_REPORTING, /* on what did */
    TIMEOUT_TERMINATING,
    TIMEOUT_KILLING,
    TIMEOUT_AWAITING_CORES,
    TIMEOUT_OVER,
};

enum command_phase {
    COMMAND_RUNNING,
    COMMAND_ENDED,    /* its caller does not know yet */
    COMMAND_RELEASED, /* what it has left running is still watched */
};

struct supervisor {
    const struct supervision *supervision;
    struct link link; /* its socket is -1 where no relay waits */
    struct inbox inbox;
    struct streams streams;
    struct tree tree;

    struct {
        pid_t pid, relay;
        bool traced;
        int pidfd;        /* once it is neither traced nor the child of a relay; else -1 */
        int64_t look_due; /* at that; 0 for never */
        enum command_phase phase;
        int status;
    } command;

    int listener;       /* for `inquest attach`; or -1 */
    VECTOR(int) askers; /* connections on which no request has come yet */

    VECTOR(struct job) jobs; /* oldest first */
    size_t worker_limit;
    bool has_failed; /* to keep tracing a process that it was to adopt, or to deliver a crash */
    casualty_list casualties;
    struct map dumping; /* the processes that were found writing a core, and left alone */

    struct program_cache programs;
    VECTOR(struct screening) screenings;

    struct {
        bool counting;   /* some process has had its system calls followed */
        bool announced;  /* that a process runs unwatched */
        struct map gone; /* from the pid of each that does, to its command line on the heap */
    } aside;

    struct {
        enum timeout_phase phase;
        int64_t due; /* of the next phase; 0 for never */
    } timeout;
    int64_t watch_due;

    struct {
        int64_t look_due, held_ms;
        pid_t followed; /* the process whose system calls are; or 0 */
        int64_t patience_due;
        unsigned stops_left;
        struct footprint footprint;
        bool urgent, skips_request;
    } growth;
};

/* The supervisor's whole life. It takes over the link and the cache. */
void supervisor_main(const struct supervision *supervision, struct link link,
                     struct program_cache programs);

bool supervisor_has_work(const struct supervisor *supervisor);

static inline bool supervisor_is_command(const struct supervisor *supervisor, pid_t pid)
{
    return pid == supervisor->command.pid && supervisor->command.phase == COMMAND_RUNNING;
}

/* Answers the offers on the link. Returns false if nothing could be learned of the command. */
bool command_take(struct supervisor *supervisor, bool has_proc);
/* Returns whether a death is the command's, which is then not to be reaped yet. */
bool command_keep_zombie(struct supervisor *supervisor, struct notice death);
void command_hear_relay(struct supervisor *supervisor);
/* Lets the caller go on, once the command has ended and the reports so far are out. */
void command_advance(struct supervisor *supervisor);

/* Says why, if the process or one of its descendants cannot be traced. */
void adopt_process(struct supervisor *supervisor, pid_t pid, bool with_children);
/* Call it with no stop unanswered. The process must then end, and do nothing else. */
void adopt_prepare_to_leave(struct supervisor *supervisor);

void events_handle_stop(struct supervisor *supervisor, pid_t id, int status);
/* For a tracee that has yet to be reaped. */
void events_handle_death(struct supervisor *supervisor, pid_t id, int status);
/* Reports a death that came with no stop before it, if it is of interest. It takes the trigger. */
void events_take_up_unseen(struct supervisor *supervisor, struct trigger trigger, int status,
                           const char *why);

/* Between these two, the stops of a process's threads are put aside. Holds nest. */
bool events_hold(struct supervisor *supervisor, pid_t pid);
void events_release(struct supervisor *supervisor, pid_t pid);

/* For a process that has stopped after an exec. Returns false if it is held until that is known. */
bool screening_find(struct supervisor *supervisor, pid_t pid, struct program *program,
                    enum program_need *need);
/* Returns whether the wait status was that of a screening's worker. */
bool screenings_reap(struct supervisor *supervisor, pid_t pid, int status);
/* Gives up on those that are overdue. */
void screenings_advance(struct supervisor *supervisor);

/* The first three return whether the thread is still traced, and is to be resumed. */
bool aside_after_exec(struct supervisor *supervisor, struct tree_process *process,
                      enum program_need need);
bool aside_at_call(struct supervisor *supervisor, struct tree_thread *thread);
bool aside_at_any_stop(struct supervisor *supervisor, const struct tree_thread *thread);
void aside_after_fork(struct supervisor *supervisor, struct tree_process *child);
/* Reports the death of a process that was not traced, if it is of interest. */
void aside_take_up_death(struct supervisor *supervisor, pid_t pid, int status);
/* Takes a SIGCHLD that is on its way to a tracee. */
void aside_hear_of_child(struct supervisor *supervisor, struct tree_process *parent,
                         const siginfo_t *info);
void aside_free(struct supervisor *supervisor);

/*
 * Queues a trigger that is of interest, and holds it if it is dying. `thread` is one that still has
 * its memory. It takes the trigger, and returns whether there is now a job.
 */
bool jobs_add(struct supervisor *supervisor, struct trigger trigger, pid_t thread);
/* Lists the command, all that is traced, and their descendants, parents first. */
void jobs_list_family(const struct supervisor *supervisor, pid_list *family);
/* Whether a process is writing a core, which a stop or a SIGKILL would cut short. Says so once. */
bool jobs_spare_core(struct supervisor *supervisor, pid_t pid);
/* Whether the crash of a process is on its way to a report. */
bool jobs_have_crash_of(const struct supervisor *supervisor, pid_t pid);
/* Queues a snapshot of every process of the tree, and then the verdict on them all. */
void jobs_add_family(struct supervisor *supervisor, enum trigger_kind kind);
bool jobs_have_kind(const struct supervisor *supervisor, enum trigger_kind kind);
/* Starts workers for jobs that wait, and abandons those that are overdue. */
void jobs_advance(struct supervisor *supervisor);
/* Answers a message from each worker that has sent one. */
void jobs_serve(struct supervisor *supervisor);
/* Returns whether the wait status was that of a job's worker. */
bool jobs_reap(struct supervisor *supervisor, pid_t pid, int status);

/* For a stop at a system call. Returns whether a job now holds the process. */
bool growth_at_call(struct supervisor *supervisor, const struct tree_thread *thread);
int64_t growth_next_duty(const struct supervisor *supervisor);
void growth_advance(struct supervisor *supervisor);

/* Gives a command that has crashed in time a moment more, in which to end with its own status. */
void timeout_await_exit(struct supervisor *supervisor);
void timeout_advance(struct supervisor *supervisor);
