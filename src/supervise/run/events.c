/* What the supervisor does at each kind of ptrace stop: nearly always, it resumes the thread. */
#include "base/clock.h"
#include "supervise/run/relay.h"
#include "supervise/run/state.h"

#include <sys/syscall.h>

static void resume(const struct supervisor *supervisor, const struct tree_thread *thread,
                   int signal)
{
    if (thread->process->calls_left > 0 || thread->process->pid == supervisor->growth.followed)
        tracee_resume_until_call(thread->id, signal);
    else
        tracee_resume(thread->id, signal);
}

/* Returns NULL for one that has been reaped or let go since the kernel spoke of it. */
static struct tree_thread *find_or_add(struct supervisor *supervisor, pid_t id)
{
    struct tree_thread *thread = tree_find_thread(&supervisor->tree, id);
    if (thread || !tracee_is_ours(id))
        return thread;
    thread = tree_add(&supervisor->tree, id);
    if (thread->process->pid == id)
        aside_after_fork(supervisor, thread->process);
    return thread;
}

/* What --timeout ends is no crash, but one that came before it may still be writing its core. */
static bool takes_crash_of(const struct supervisor *supervisor, pid_t pid)
{
    return supervisor->timeout.phase <= TIMEOUT_EXAMINING ||
           map_find(&supervisor->dumping, (uint64_t)pid);
}

/* Returns whether a job now holds the process. */
static bool take_up(struct supervisor *supervisor, const struct tree_thread *thread,
                    enum trigger_kind kind, int status)
{
    if (thread->process->end_seen || !takes_crash_of(supervisor, thread->process->pid))
        return false;
    struct trigger trigger = trigger_of(kind, thread->process->pid);
    trigger.status = status;
    thread->process->end_seen = true;
    return jobs_add(supervisor, trigger, thread->id);
}

void events_take_up_unseen(struct supervisor *supervisor, struct trigger trigger, int status,
                           const char *why)
{
    trigger.status = status;
    trigger.unseen = why;
    if (WIFSIGNALED(status) && takes_crash_of(supervisor, trigger.pid))
        jobs_add(supervisor, trigger, 0);
    else
        buffer_free(&trigger.command_line);
}

static bool on_tripwire(struct supervisor *supervisor, const struct tree_thread *thread,
                        const struct target_signal *signal)
{
    if (tripwire_take_panic(&thread->process->tripwire, signal) &&
        jobs_add(supervisor, trigger_of(TRIGGER_UNWINDING, thread->process->pid), thread->id))
        return false;
    resume(supervisor, thread, 0);
    return true;
}

static bool on_signal(struct supervisor *supervisor, struct tree_thread *thread, int number)
{
    /* If the thread has been killed since, it may be at its exit by now: leave it there. */
    struct target_signal signal = {.thread = thread->id};
    struct user_regs_struct registers;
    if (!tracee_get_registers(thread->id, &registers) ||
        !tracee_get_signal(thread->id, &signal.info) || tracee_event_of(&signal.info))
        return true;
    if (supervisor_is_command(supervisor, thread->process->pid) &&
        relay_restore_origin(&supervisor->link, supervisor->command.relay, &signal.info))
        tracee_set_signal(thread->id, &signal.info);
    if (number == SIGCHLD)
        aside_hear_of_child(supervisor, thread->process, &signal.info);

    signal.registers = registers_from_regset(cpu_native(), &registers);
    if (tripwire_has_sent(&thread->process->tripwire, &signal.info))
        return on_tripwire(supervisor, thread, &signal);
    tree_remember_signal(&supervisor->tree, thread, &signal);
    const struct supervision *supervision = supervisor->supervision;
    if (signal_is_fault(number) && supervision->wants_fault &&
        supervision->wants_fault(thread->process->pid, &signal) &&
        take_up(supervisor, thread, TRIGGER_FAULT, W_EXITCODE(0, number)))
        return false;

    restart_after_signal(thread->id, number, &registers, &thread->restart);
    resume(supervisor, thread, number);
    return true;
}

static bool exits_by_itself(pid_t id)
{
    struct user_regs_struct registers;
    struct call call;
    return tracee_get_registers(id, &registers) && machine_get_call(id, &registers, &call) &&
           call.number == SYS_exit && !call.rewound;
}

/* A process that exits after a fault may be doing so from that fault's handler. */
static bool may_be_crash(const struct supervisor *supervisor, const struct tree_thread *thread,
                         int status)
{
    if (WIFSIGNALED(status))
        return true;
    return !thread->process->end_seen &&
           (thread->process->faults > 0 ||
            (status && tripwire_has_snapshot(&thread->process->tripwire)) ||
            supervisor->supervision->wants_exit(thread->id, WEXITSTATUS(status))) &&
           !exits_by_itself(thread->id);
}

static bool on_exit_stop(struct supervisor *supervisor, const struct tree_thread *thread)
{
    int status;
    if (tracee_get_message(thread->id, &status) && may_be_crash(supervisor, thread, status) &&
        take_up(supervisor, thread, TRIGGER_DEATH, status))
        return false;
    resume(supervisor, thread, 0);
    return true;
}

/* The thread that calls exec takes over the process's id. */
static bool on_exec(struct supervisor *supervisor, const struct tree_thread *thread)
{
    pid_t former_id;
    if (tracee_get_message(thread->id, &former_id) && former_id != thread->id)
        tree_forget(&supervisor->tree, former_id);

    struct program program = {0};
    enum program_need need;
    if (!screening_find(supervisor, thread->id, &program, &need))
        return false;
    tree_process_renew(thread->process);
    if (program.traits.unwinder_slot && need == PROGRAM_NEEDS_NOTHING)
        tripwire_lay(&thread->process->tripwire, thread->id, program.traits.unwinder_slot);
    if (aside_after_exec(supervisor, thread->process, need))
        resume(supervisor, thread, 0);
    return true;
}

static bool on_call(struct supervisor *supervisor, struct tree_thread *thread)
{
    if (growth_at_call(supervisor, thread))
        return false;
    restart_after_call(thread->id);
    if (aside_at_call(supervisor, thread))
        resume(supervisor, thread, 0);
    return true;
}

/* The kernel has attached the child. It must have its record before the parent can end. */
static void on_fork(struct supervisor *supervisor, const struct tree_thread *thread)
{
    pid_t id;
    struct tree_thread *child =
        tracee_get_message(thread->id, &id) ? find_or_add(supervisor, id) : NULL;
    if (child) {
        inbox_expect(&supervisor->inbox, id);
        if (child->process->pid == id)
            child->process->forker = thread->id;
    }
    resume(supervisor, thread, 0);
}

/* With SIGTRAP this is a new thread, an interrupt or a SIGCONT; else a stop for job control. */
static void on_trap(const struct supervisor *supervisor, struct tree_thread *thread, int signal)
{
    bool was_running = EXCHANGE(thread->running, signal == SIGTRAP);
    if (!thread->running) {
        tracee_listen(thread->id);
        return;
    }
    struct user_regs_struct registers;
    if (was_running && tracee_get_registers(thread->id, &registers))
        restart_after_trap(thread->id, &registers, &thread->restart);
    resume(supervisor, thread, 0);
}

/* Returns false if the stop has begun a hold, and must be answered again after it. */
static bool answer_stop(struct supervisor *supervisor, struct tree_thread *thread, int status)
{
    switch (status >> 16) {
    case 0:
        if (WSTOPSIG(status) != TRACEE_AT_CALL)
            return on_signal(supervisor, thread, WSTOPSIG(status));
        return on_call(supervisor, thread);
    case PTRACE_EVENT_EXIT:
        return on_exit_stop(supervisor, thread);
    case PTRACE_EVENT_EXEC:
        return on_exec(supervisor, thread);
    case PTRACE_EVENT_STOP:
        on_trap(supervisor, thread, WSTOPSIG(status));
        return true;
    default:
        on_fork(supervisor, thread);
        return true;
    }
}

void events_handle_stop(struct supervisor *supervisor, pid_t id, int status)
{
    struct tree_thread *thread = find_or_add(supervisor, id);
    if (!thread || !aside_at_any_stop(supervisor, thread))
        return;
    thread->restart.stops++;
    if (thread->process->holds > 0 || !answer_stop(supervisor, thread, status))
        map_insert(&thread->process->parked, (uint64_t)id, NULL)->index = (size_t)status;
}

/* Its parent may come to wait for it in vain. */
static void remember_casualty(struct supervisor *supervisor, pid_t pid, int signal)
{
    enum { MOST_CASUALTIES = 64 };
    struct proc_stat stat;
    if (!proc_read_stat(pid, &stat))
        return;
    if (supervisor->casualties.count == MOST_CASUALTIES)
        vector_remove(&supervisor->casualties, 0, 1);
    struct casualty *casualty = vector_push(NULL, &supervisor->casualties);
    *casualty = (struct casualty){pid, stat.parent, .signal = signal, .at = clock_monotonic_ms()};
    memcpy(casualty->name, stat.name, sizeof casualty->name);
}

/* The kernel does not promise an exit stop after SIGKILL. */
void events_handle_death(struct supervisor *supervisor, pid_t id, int status)
{
    const struct tree_process *process = tree_find_process(&supervisor->tree, id);
    if (process && WIFSIGNALED(status))
        remember_casualty(supervisor, id, WTERMSIG(status));
    if (process && !process->end_seen)
        events_take_up_unseen(supervisor, trigger_of(TRIGGER_DEATH, id), status,
                              "the process ended before it could be stopped");
    map_remove(&supervisor->dumping, (uint64_t)id);
    tree_forget(&supervisor->tree, id);
}

bool events_hold(struct supervisor *supervisor, pid_t pid)
{
    struct tree_process *process = tree_find_process(&supervisor->tree, pid);
    if (process)
        process->holds++;
    return process;
}

void events_release(struct supervisor *supervisor, pid_t pid)
{
    struct tree_process *process = tree_find_process(&supervisor->tree, pid);
    if (!process || process->holds == 0 || --process->holds > 0)
        return;
    AUTO_MAP struct map parked = EXCHANGE(process->parked, (struct map){0});
    map_for_each (entry, &parked)
        events_handle_stop(supervisor, (pid_t)entry->number, (int)entry->index);
}
