/*
 * Runs a command as if it stood alone, with every process of its tree traced, and calls back when
 * one may be worth a report. It knows nothing of what a crash means.
 *
 * The tracer is the supervisor: one thread, in a session of its own, and nobody's child in the
 * tree. It stays small and never blocks for long, since whatever analyses anything runs in a forked
 * worker. The process that was started then takes one of two shapes:
 *
 *     caller ── command        supervisor      It becomes the command, which so has the pid, the
 *                                              signals and the exit status that the caller expects.
 *     caller ── relay ── command   supervisor  It stands in for the command; see relay.h. The
 *                                              reasons for that are in launch.c.
 *
 * A parent learns of a traced child's death only once the tracer has, so in both shapes the reports
 * are out before the caller goes on.
 */
#pragma once

#include "base/map.h"
#include "supervise/hold.h"
#include "supervise/trigger.h"
#include "supervise/worker.h"

/* Exit statuses, as timeout(1) and env(1) have them. */
enum { EXIT_TIMED_OUT = 124, EXIT_CANNOT_SUPERVISE, EXIT_CANNOT_RUN, EXIT_NOT_FOUND };

/* What a look at the memory calls for. */
struct growth_order {
    int64_t next_look_ms;
    pid_t grower;        /* a process to be examined; or 0 */
    int64_t patience_ms; /* for how long to wait for it to ask for more */
    bool urgent;
};

struct supervision {
    char *const *command;
    int64_t deadline_ms;          /* for each inspection */
    int64_t delivery_ms;          /* how long a delivery may take */
    int64_t timeout_ms, watch_ms; /* 0 for none */
    struct detail detail;         /* of each report that is not made for `inquest attach` */
    void *context;

    /*
     * Runs in the command's process just before the exec, and may be NULL. The supervisor keeps the
     * descriptors that inquest has opened, and the command finds them through this folder of /proc.
     */
    void (*prepare_command)(const char *supervisor_folder);

    /*
     * These run in the supervisor, and must be quick. The first, which may be NULL, picks faults to
     * be reported as they are delivered, before any handler runs.
     */
    bool (*wants_fault)(pid_t pid, const struct target_signal *fault);
    bool (*wants_exit)(pid_t thread, int status); /* though no signal or fault came before it */
    bool (*wants_death)(void *context, struct trigger *trigger);
    /*
     * `pid` stands for the tree, whose pids are the keys of `processes`. `held_ms` is how long
     * urgent orders have held it up so far.
     */
    struct growth_order (*look_at_memory)(void *context, pid_t pid, const struct map *processes,
                                          int64_t held_ms);
    /* Before the caller goes on, and again when the supervisor ends. */
    void (*settle)(void *context);

    /* Runs in a worker. A dying process is held until it returns. */
    enum outcome (*examine)(void *context, const struct trigger *trigger,
                            const struct holder *holder);
    /* Runs in a worker, once each process of the tree has been examined for this kind of trigger.
     */
    enum outcome (*conclude)(void *context, enum trigger_kind kind);
    /* Runs in a second worker, if the first failed on a process that died of a signal. */
    enum outcome (*summarize)(void *context, const struct trigger *trigger, const char *failure);
};

/* Call it before opening anything: a standard descriptor that is closed must stay so. */
void supervisor_reserve_descriptors(void);

/* Returns an exit status, unless it becomes the command or dies of the signal that killed that. */
int supervisor_run(const struct supervision *supervision);

/*
 * For `attach --wait`: the calling process becomes the supervisor of some that are running, and has
 * no command. It returns when they have ended or it is interrupted, and says whether all went well.
 * They are let go only by the caller's exit, which must follow at once.
 */
bool supervisor_adopt(const struct supervision *supervision, const pid_list *pids,
                      bool with_children);
