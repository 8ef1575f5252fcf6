/* What the supervisor does at each kind of ptrace stop: nearly always, it resumes the thread. */
#include "supervise/run/state.h"

#include <sys/syscall.h>
#include <sys/wait.h>

static bool is_command(const struct supervisor *supervisor, const struct tree_thread *thread)
{
    return thread->process->pid == supervisor->command.pid && !supervisor->command.ended;
}

static void park(const struct tree_thread *thread, int status)
{
    map_insert(&thread->process->parked, (uint64_t)thread->id, NULL)->index = (size_t)status;
}

/* Returns whether a job now holds the process. */
static bool take_up(struct supervisor *supervisor, const struct tree_thread *thread,
                    enum occasion occasion, int status)
{
    if (supervisor->closing || thread->process->end_seen)
        return false;
    struct subject subject = subject_of(occasion, thread->process->pid);
    subject.status = status;
    thread->process->end_seen = true;
    return jobs_add(supervisor, subject, thread->id);
}

static bool on_signal(struct supervisor *supervisor, struct tree_thread *thread, int number)
{
    /* If the thread has been killed since, it may be at its exit by now: leave it there. */
    struct target_signal signal = {.thread = thread->id};
    struct user_regs_struct registers;
    if (!tracee_get_registers(thread->id, &registers) ||
        !tracee_get_signal(thread->id, &signal.info) || tracee_event_of(&signal.info))
        return true;
    if (is_command(supervisor, thread) && relay_restore_origin(&supervisor->relay, &signal.info))
        tracee_set_signal(thread->id, &signal.info);

    signal.registers = registers_from_regset(cpu_native(), &registers);
    tree_remember_signal(thread->process, &signal);
    const struct supervision *supervision = supervisor->supervision;
    if (signal_is_fault(number) && supervision->wants_fault &&
        supervision->wants_fault(thread->process->pid, &signal) &&
        take_up(supervisor, thread, OCCASION_FAULT, W_EXITCODE(0, number)))
        return false;

    restart_after_signal(thread->id, number, &registers, &thread->restart);
    tracee_resume(thread->id, number);
    return true;
}

static bool exits_by_itself(pid_t id)
{
    struct user_regs_struct registers;
    struct call call;
    return tracee_get_registers(id, &registers) && machine_get_call(&registers, &call) &&
           call.number == SYS_exit;
}

/* A process that exits after a fault may be doing so from that fault's handler. */
static bool on_exit_stop(struct supervisor *supervisor, const struct tree_thread *thread)
{
    int status;
    if (tracee_get_message(thread->id, &status) &&
        (WIFSIGNALED(status) ||
         (tree_has_faults(thread->process) && !exits_by_itself(thread->id))) &&
        take_up(supervisor, thread, OCCASION_DEATH, status))
        return false;
    tracee_resume(thread->id, 0);
    return true;
}

/* The thread that calls exec takes over the process's id. */
static void on_exec(struct supervisor *supervisor, const struct tree_thread *thread)
{
    pid_t pid = thread->id, former_id;
    if (tracee_get_message(pid, &former_id) && former_id != pid)
        tree_forget(&supervisor->tree, former_id);

    if (!aside_is_needed(&supervisor->aside, pid)) {
        tree_process_renew(thread->process);
        tracee_resume(pid, 0);
        return;
    }
    if (is_command(supervisor, thread))
        supervisor->command.traced = false;
    tree_forget(&supervisor->tree, pid);
    tracee_detach(pid);
}

/* With SIGTRAP this is a new thread, an interrupt or a SIGCONT; else a stop for job control. */
static void on_trap(struct supervisor *supervisor, const struct tree_thread *thread, int signal)
{
    bool stopped = signal != SIGTRAP;
    if (is_command(supervisor, thread))
        relay_note_stop(&supervisor->relay, stopped ? signal : 0);
    if (stopped)
        tracee_listen(thread->id);
    else
        tracee_resume(thread->id, 0);
}

/* Returns false if the stop has begun a hold, and must be answered again after it. */
static bool answer_stop(struct supervisor *supervisor, struct tree_thread *thread, int status)
{
    switch (status >> 16) {
    case 0:
        return on_signal(supervisor, thread, WSTOPSIG(status));
    case PTRACE_EVENT_EXIT:
        return on_exit_stop(supervisor, thread);
    case PTRACE_EVENT_EXEC:
        on_exec(supervisor, thread);
        return true;
    case PTRACE_EVENT_STOP:
        on_trap(supervisor, thread, WSTOPSIG(status));
        return true;
    default: /* a fork or a new thread, which the kernel has attached */
        tracee_resume(thread->id, 0);
        return true;
    }
}

/* The kernel does not promise an exit stop after SIGKILL, and an untraced command has none. */
static void on_unseen_death(struct supervisor *supervisor, pid_t pid, int status)
{
    const struct tree_process *process = tree_find_process(&supervisor->tree, pid);
    bool untraced_command = pid == supervisor->command.pid && !supervisor->command.traced;
    if (supervisor->closing || !(untraced_command || (process && !process->end_seen)))
        return;
    struct subject subject = subject_of(OCCASION_DEATH, pid);
    subject.status = status;
    subject.unseen = untraced_command ? "the command was not traced"
                                      : "the process ended before it could be stopped";
    jobs_add(supervisor, subject, 0);
}

static void on_death(struct supervisor *supervisor, pid_t id, int status)
{
    if (WIFSIGNALED(status))
        on_unseen_death(supervisor, id, status);
    tree_forget(&supervisor->tree, id);
    if (id == supervisor->command.pid && !supervisor->command.ended) {
        supervisor->command.ended = true;
        supervisor->command.status = status;
        supervisor->relay.command = 0;
        relay_note_stop(&supervisor->relay, 0);
    }
}

void events_handle(struct supervisor *supervisor, pid_t id, int status)
{
    if (!WIFSTOPPED(status)) {
        on_death(supervisor, id, status);
    } else if (id == supervisor->command.pid && !supervisor->command.traced) {
        relay_note_stop(&supervisor->relay, WSTOPSIG(status));
    } else {
        struct tree_thread *thread = tree_thread(&supervisor->tree, id);
        if (thread->process->holds > 0 || !answer_stop(supervisor, thread, status))
            park(thread, status);
    }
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
        events_handle(supervisor, (pid_t)entry->number, (int)entry->index);
}
