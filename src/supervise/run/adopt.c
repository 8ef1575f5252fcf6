/* Taking on processes that are running already, and leaving them as they were. */
#include "supervise/identity.h"
#include "supervise/ptrace/blocker.h"
#include "supervise/run/state.h"

/* Each round finds what was started during the one before, by something that was not yet traced. */
enum { ROUND_LIMIT = 16 };

/* A seize stops nothing. Returns how many threads were new. */
static size_t seize_new_threads(struct supervisor *supervisor, pid_t pid, long options)
{
    AUTO_ARENA struct arena scratch = {0};
    number_list threads = proc_list(&scratch, "/proc/%d/task", pid);
    size_t count = 0;
    vector_for_each (id, &threads) {
        if (tree_find_thread(&supervisor->tree, *id) || !tracee_seize(*id, options))
            continue;
        tree_add(&supervisor->tree, *id)->running = true;
        count++;
    }
    return count;
}

static bool checks_leaks(struct supervisor *supervisor, pid_t pid)
{
    AUTO_IDENTITY bool borrowed = identity_borrow(pid);
    struct proc_path path = proc_path(pid, "exe");
    struct program program = {0};
    if (!program_identify(path.text, &program))
        return false;
    if (!program_cache_find(&supervisor->programs, &program)) {
        program.traits = program_read_traits(path.text);
        program_cache_add(&supervisor->programs, program.identity, program.traits);
    }
    return program_checks_leaks(&program, pid);
}

/*
 * Returns NULL if no thread was seized. A leak check would fail under a tracer and change the exit
 * status, so such a process is followed as aside.c has it. One that merely imports ptrace is not:
 * it would soon be let go, and the user has asked for it to be watched.
 */
static struct tree_process *adopt(struct supervisor *supervisor, pid_t pid, long options)
{
    bool needs_following = checks_leaks(supervisor, pid); /* slow, and so before the seize */
    for (int round = 0; round < ROUND_LIMIT && seize_new_threads(supervisor, pid, options); round++)
        continue;
    struct tree_process *process = tree_find_process(&supervisor->tree, pid);
    if (process && needs_following) {
        aside_after_exec(supervisor, process, PROGRAM_MAY_NEED_PTRACE);
        AUTO_VECTOR held_threads threads = {0};
        stop_traced(pid, &(struct stop_request){0}, &threads);
    }
    return process;
}

static void say_why_not(pid_t pid)
{
    struct error blocker;
    blocker_explain(pid, &blocker);
    complain("cannot attach to process %d: %s", pid, blocker.message);
}

/* Returns how many were new. One that cannot be traced is spoken of once, and stays in `seen`. */
static size_t adopt_descendants(struct supervisor *supervisor, pid_t root, struct map *seen)
{
    AUTO_VECTOR pid_list family = {0};
    proc_list_family(root, 0, &family);
    size_t count = 0;
    vector_for_each (pid, &family) {
        bool is_new;
        map_insert(seen, (uint64_t)*pid, &is_new);
        if (!is_new || *pid == getpid() || tracee_is_ours(*pid))
            continue;
        count++;
        if (!adopt(supervisor, *pid, TRACE_FAMILY) && proc_live_thread(*pid)) {
            say_why_not(*pid);
            supervisor->has_failed = true;
        }
    }
    return count;
}

void adopt_process(struct supervisor *supervisor, pid_t pid, bool with_children)
{
    struct tree_process *process =
        blocker_is_seccomp() ? NULL
                             : adopt(supervisor, pid, with_children ? TRACE_FAMILY : TRACE_PROCESS);
    if (!process) {
        say_why_not(pid);
        supervisor->has_failed = true;
        return;
    }
    process->was_named = true;
    AUTO_MAP struct map seen = {0};
    for (int round = 0;
         with_children && round < ROUND_LIMIT && adopt_descendants(supervisor, pid, &seen); round++)
        continue;
}

static bool takes_signals(const struct tree_process *process)
{
    const struct tree_thread *thread;
    LIST_FOREACH (thread, &process->threads, siblings)
        if (thread->signals.count > 0)
            return true;
    return false;
}

/*
 * When its tracer ends, the kernel lets each thread go as it was, with any signal that it was about
 * to take. But a signal that it ignores may just have woken it with an EINTR, which only a stop can
 * undo. A stop has a cost of its own, so it is kept for processes that get signals at all.
 */
void adopt_prepare_to_leave(struct supervisor *supervisor)
{
    map_for_each (entry, &supervisor->tree.processes) {
        AUTO_VECTOR held_threads threads = {0};
        if (takes_signals(entry->pointer))
            stop_traced((pid_t)entry->number, &(struct stop_request){0}, &threads);
    }
}
