/*
 * Letting go of what cannot run traced.
 *
 * A thread has one tracer, but most programs that could use ptrace never do, and LeakSanitizer does
 * only as the program exits. So the system calls of such a process are followed, and the supervisor
 * lets go at the very call that would fail. That slows each call, so it is done for a limited
 * number. How a process that was let go ends is learned from the SIGCHLD to its parent, and
 * for the command from its relay or a pidfd.
 */
#include "base/debug.h"
#include "base/memory.h"
#include "supervise/identity.h"
#include "supervise/ptrace/stop.h"
#include "supervise/run/pidfd.h"
#include "supervise/run/relay.h"
#include "supervise/run/state.h"
#include "target/source.h"

#include <linux/audit.h>
#include <sched.h>
#include <sys/syscall.h>

/* They add some tenths of a second to the life of a process. */
enum { CALLS_FOLLOWED = 10000 };

static void forget_gone(struct supervisor *supervisor, pid_t pid)
{
    struct map_entry *entry = map_find(&supervisor->aside.gone, (uint64_t)pid);
    if (!entry)
        return;
    buffer_free(entry->pointer);
    free(entry->pointer);
    map_remove(&supervisor->aside.gone, (uint64_t)pid);
}

static void remember_gone(struct supervisor *supervisor, pid_t pid)
{
    AUTO_ARENA struct arena scratch = {0};
    struct buffer *command_line = heap_new(struct buffer);
    buffer_add_slice(command_line, proc_read(&scratch, pid, "cmdline"));
    forget_gone(supervisor, pid);
    map_insert(&supervisor->aside.gone, (uint64_t)pid, NULL)->pointer = command_line;
}

void aside_free(struct supervisor *supervisor)
{
    while (supervisor->aside.gone.count > 0)
        forget_gone(supervisor, (pid_t)map_next(&supervisor->aside.gone, NULL)->number);
    map_free(&supervisor->aside.gone);
}

static void detach(struct supervisor *supervisor, pid_t id)
{
    if (tracee_detach(id))
        tree_forget(&supervisor->tree, id);
}

/* A thread that cannot be stopped now is let go at its next stop. */
static void let_go(struct supervisor *supervisor, struct tree_process *process, const char *why)
{
    pid_t pid = process->pid;
    debug("run", "process %d is let go: %s", pid, why);
    if (supervisor_is_command(supervisor, pid)) {
        supervisor->command.traced = false;
        supervisor->command.pidfd = supervisor->command.relay ? -1 : pidfd_of(pid);
    }
    remember_gone(supervisor, pid);
    process->leaving = process->end_seen = true;
    tripwire_remove(&process->tripwire);

    AUTO_VECTOR held_threads threads = {0};
    stop_traced(pid, &(struct stop_request){0}, &threads);
    vector_for_each (thread, &threads)
        if (thread->stopped)
            detach(supervisor, thread->id);
}

/* For a process that will run on for long, and that no debugger was started to watch. */
static void let_go_aloud(struct supervisor *supervisor, struct tree_process *process,
                         const char *why)
{
    supervisor->has_failed |= process->was_named;
    struct proc_stat stat;
    if (proc_read_stat(process->pid, &stat) && !EXCHANGE(supervisor->aside.announced, true))
        complain_without_waiting(
            "%s (pid %d) runs unwatched from here on, so a crash will have no stacks: %s.",
            stat.name, process->pid, why);
    let_go(supervisor, process, why);
}

bool aside_at_any_stop(struct supervisor *supervisor, const struct tree_thread *thread)
{
    bool leaving = thread->process->leaving;
    if (leaving)
        detach(supervisor, thread->id);
    return !leaving;
}

/* The kernel decided at the exec, which is over. Only another, with no tracer, grants them. */
static bool regain_privileges(pid_t pid)
{
    AUTO_IDENTITY bool borrowed = identity_borrow(pid);
    AUTO_ARENA struct arena scratch = {0};
    struct slice auxv = proc_read(&scratch, pid, "auxv");
    uint64_t name = auxv_value(cursor_over(auxv.data, auxv.size), AT_EXECFN);
    if (name && machine_repeat_exec(pid, name))
        return true;
    complain_without_waiting(
        "%s runs without its privileges, since it is traced. Start it outside inquest",
        proc_link(&scratch, pid, "exe") ?: "a program");
    return false;
}

bool aside_after_exec(struct supervisor *supervisor, struct tree_process *process,
                      enum program_need need)
{
    if (need == PROGRAM_NEEDS_PRIVILEGES && regain_privileges(process->pid)) {
        let_go(supervisor, process, "it gets its privileges only without a tracer");
        return false;
    }
    if (need == PROGRAM_MAY_NEED_PTRACE) {
        debug("run", "process %d may need ptrace, so its system calls are followed", process->pid);
        process->calls_left = CALLS_FOLLOWED;
        supervisor->aside.counting = true;
    }
    return true;
}

/* The parent is still in its fork. A debugger's child asks to be traced before its exec. */
void aside_after_fork(struct supervisor *supervisor, struct tree_process *child)
{
    forget_gone(supervisor, child->pid);
    struct proc_stat stat;
    if (!supervisor->aside.counting || !proc_read_stat(child->pid, &stat))
        return;
    const struct tree_process *parent = tree_find_process(&supervisor->tree, stat.parent);
    if (parent && parent->calls_left > 0)
        child->calls_left = CALLS_FOLLOWED;
}

/* Finds a thread by the id that it has in the pid namespace of another. */
static struct tree_thread *find_as_seen_by(const struct tree *tree, pid_t id, pid_t observer)
{
    struct proc_status status;
    if (!proc_read_status(observer, &status) || status.levels <= 1)
        return tree_find_thread(tree, id);
    size_t level = status.levels - 1;
    map_for_each (entry, &tree->threads)
        if (proc_read_status((pid_t)entry->number, &status) && status.ids[level] == id)
            return entry->pointer;
    return NULL;
}

static bool has_name(pid_t pid, const char *name)
{
    struct proc_stat stat;
    return proc_read_stat(pid, &stat) && strcmp(stat.name, name) == 0;
}

/* An `inquest run` within the tree reports for itself, and its relay only repeats the death. */
static void yield_to_supervisor(struct supervisor *supervisor, struct tree_process *process)
{
    pid_t pid = process->pid;
    struct proc_stat stat;
    struct tree_process *parent =
        proc_read_stat(pid, &stat) ? tree_find_process(&supervisor->tree, stat.parent) : NULL;
    if (parent && has_name(parent->pid, RELAY_NAME) &&
        !supervisor_is_command(supervisor, parent->pid))
        parent->end_seen = true;
    let_go(supervisor, process, "another inquest takes it over");
    forget_gone(supervisor, pid);
}

static void yield_to_tracer(struct supervisor *supervisor, struct tree_thread *tracer, pid_t id)
{
    tracer->process->is_tracer = true;
    struct tree_thread *target = find_as_seen_by(&supervisor->tree, id, tracer->id);
    if (!target || target->process == tracer->process)
        return;
    if (has_name(tracer->id, SUPERVISOR_NAME))
        yield_to_supervisor(supervisor, target->process);
    else if (target->process->calls_left > 0)
        let_go(supervisor, target->process, "the tracer that started it takes it over");
    else
        let_go_aloud(supervisor, target->process, "another tracer wants it");
}

static bool at_entry(struct supervisor *supervisor, struct tree_thread *thread, uint64_t number,
                     const uint64_t *arguments)
{
    if (number == SYS_ptrace && arguments[0] == PTRACE_TRACEME) {
        let_go(supervisor, thread->process, "it asks its parent to trace it");
        return false;
    }
    if (number == SYS_clone && (arguments[0] & CLONE_UNTRACED)) {
        let_go(supervisor, thread->process, "it starts a tracer of its own, as a leak check does");
        return false;
    }
    if (number == SYS_ptrace && (arguments[0] == PTRACE_ATTACH || arguments[0] == PTRACE_SEIZE))
        yield_to_tracer(supervisor, thread, (pid_t)arguments[1]);
    else if (number == SYS_ptrace)
        thread->process->is_tracer = true;
    return true;
}

bool aside_at_call(struct supervisor *supervisor, struct tree_thread *thread)
{
    struct tree_process *process = thread->process;
    struct __ptrace_syscall_info call;
    bool known = tracee_get_call(thread->id, &call);
    if (process->calls_left == 0 || (known ? call.op != PTRACE_SYSCALL_INFO_ENTRY : errno == ESRCH))
        return true;
    if (known && (call.arch & __AUDIT_ARCH_64BIT) && process->calls_left > 1) {
        process->calls_left--;
        return at_entry(supervisor, thread, call.entry.nr, call.entry.args);
    }
    if (process->is_tracer)
        let_go(supervisor, process, "it is a tracer");
    else
        let_go_aloud(supervisor, process, "it may need ptrace, as debuggers and sanitizers do");
    return false;
}

void aside_take_up_death(struct supervisor *supervisor, pid_t pid, int status)
{
    struct trigger trigger = trigger_of(TRIGGER_DEATH, pid);
    const struct map_entry *entry = map_find(&supervisor->aside.gone, (uint64_t)pid);
    if (entry)
        buffer_add_slice(&trigger.command_line, buffer_slice(entry->pointer));
    events_take_up_unseen(supervisor, trigger, status, "the process was not traced");
}

void aside_hear_of_child(struct supervisor *supervisor, struct tree_process *parent,
                         const siginfo_t *info)
{
    bool killed = info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED;
    if (!(killed || info->si_code == CLD_EXITED) ||
        !map_find(&supervisor->aside.gone, (uint64_t)info->si_pid))
        return;
    /* Who sent any other signal is not known, and it is most often the parent. */
    if (killed && (signal_is_fault(info->si_status) || info->si_status == SIGKILL)) {
        aside_take_up_death(supervisor, info->si_pid, W_EXITCODE(0, info->si_status));
        tree_note_child_death(parent, info->si_status);
    }
    forget_gone(supervisor, info->si_pid);
}
