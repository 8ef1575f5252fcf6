/* What the rules for a living process ask of its threads, and how they word a wait. */
#pragma once

#include "diagnose/rule.h"

/* After this long without an answer, a wait is taken for stuck whatever else goes on. */
enum { LONG_WAIT_MS = 5000 };

/* Whether the user, or the log, already holds that it hangs. */
bool stuck_was_suspected(const struct report *report);

/* The thread that the user would ask about: the main one, unless only another runs their code. */
const struct thread *principal_thread(const struct report *report);

/* Whether its wait ends by itself. One that only polls for a lock does not count. */
bool thread_wakes_by_itself(const struct thread *thread);
/* What a server does between requests. */
bool thread_waits_for_work(const struct thread *thread);
/* Whether the wait is on something that only this process's own threads can bring about. */
bool thread_waits_within(const struct thread *thread);
/* The first of its wait's peers that is at work, or NULL. */
const struct peer *thread_working_peer(const struct thread *thread);

/* What could set the process going again, as its program's threads and tasks show. */
struct wakers {
    bool timers, own_timers; /* the latter in the user's own code */
    bool outside;            /* a client, a terminal, a signal */
    bool own_handler;        /* of a signal, which may be what sets an event that is awaited */
    bool peers, working_peers;
};
struct wakers process_wakers(const struct report *report);

/* The call of MPI or the like in which the thread stays, as the user made it; or NULL. */
const struct frame *thread_communication(const struct thread *thread);
/* The thread that stays in one, unless data flows; or NULL. */
const struct thread *process_communicating_thread(const struct report *report);
/* "MPI_Allreduce", "all_reduce" */
const char *communication_name(const struct frame *call);

/* The library, the folder of one, or the user's file in which a thread lives; or NULL. */
const char *thread_home(struct arena *arena, const struct thread *thread);

/* What the user's code called in order to wait: Queue.get, pthread_cond_wait, read. */
const char *label_wait_call(struct arena *arena, const struct thread *thread);
/* "waits for pthread mutex m", "is blocked in read on pipe 7"; NULL if it is in no wait. */
const char *say_wait(const struct judgement *judgement, const struct thread *thread);
/* "process 12 (cat)" */
const char *say_peer(const struct judgement *judgement, const struct peer *peer);
