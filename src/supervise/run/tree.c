#include "supervise/run/tree.h"

#include "base/file.h"
#include "base/memory.h"
#include "supervise/census.h"
#include "supervise/identity.h"

#include <fcntl.h>
#include <sys/wait.h>

/* HotSpot's crash reporter takes some twenty faults of its own after the one that matters. */
enum { SIGNALS_PER_THREAD = 64 };

static void close_files(struct tree_process *process)
{
    close_at(&process->memory);
    close_at(&process->maps);
    process->memory = process->maps = -1;
}

/* Some descriptors must be left for the workers, however large the tree is. */
static int open_if_affordable(pid_t pid, const char *name)
{
    AUTO_CLOSE int fd = file_open(AT_FDCWD, proc_path(pid, name).text, O_RDONLY);
    return fd < getdtablesize() / 2 ? TAKE_FD(fd) : -1;
}

/* Under Yama this is also a worker's only way in, since it is no ancestor of the process. */
static void open_files(struct tree_process *process)
{
    if (identity_can_trace_anyone())
        return;
    AUTO_IDENTITY bool borrowed = identity_borrow(process->pid);
    process->memory = open_if_affordable(process->pid, "mem");
    process->maps = open_if_affordable(process->pid, "maps");
}

static bool is_thread_of(pid_t id, pid_t pid)
{
    return tgkill(pid, id, 0) == 0 || errno == EPERM;
}

/* Two guesses nearly always save reading /proc, which would be most of the cost of a thread. */
static pid_t process_id_of(const struct tree *tree, pid_t id)
{
    if (is_thread_of(id, id))
        return id;
    if (tree->latest && is_thread_of(id, tree->latest))
        return tree->latest;
    struct proc_status status;
    return proc_read_status(id, &status) ? status.process : id;
}

static struct tree_process *tree_process(struct tree *tree, pid_t pid)
{
    struct map_entry *entry = map_insert(&tree->processes, (uint64_t)pid, NULL);
    if (!entry->pointer) {
        struct tree_process *process = entry->pointer = heap_new(struct tree_process);
        *process = (struct tree_process){.pid = pid, .memory = -1, .maps = -1};
        open_files(process);
    }
    return entry->pointer;
}

struct tree_thread *tree_thread(struct tree *tree, pid_t id)
{
    struct map_entry *entry = map_insert(&tree->threads, (uint64_t)id, NULL);
    if (!entry->pointer) {
        tree->latest = process_id_of(tree, id);
        struct tree_thread *thread = entry->pointer = heap_new(struct tree_thread);
        *thread = (struct tree_thread){.id = id, .process = tree_process(tree, tree->latest)};
        thread->process->threads++;
    }
    return entry->pointer;
}

struct tree_process *tree_find_process(const struct tree *tree, pid_t pid)
{
    const struct map_entry *entry = map_find(&tree->processes, (uint64_t)pid);
    return entry ? entry->pointer : NULL;
}

static void process_free(struct tree_process *process)
{
    close_files(process);
    vector_free(&process->signals);
    map_free(&process->parked);
    free(process);
}

static void forget_signals_of(struct tree_process *process, pid_t thread)
{
    size_t kept = 0;
    vector_for_each (signal, &process->signals)
        if (signal->thread != thread)
            process->signals.items[kept++] = *signal;
    process->signals.count = kept;
}

void tree_forget(struct tree *tree, pid_t id)
{
    const struct map_entry *entry = map_find(&tree->threads, (uint64_t)id);
    if (!entry)
        return;
    AUTO_FREE struct tree_thread *thread = entry->pointer;
    map_remove(&tree->threads, (uint64_t)id);

    struct tree_process *process = thread->process;
    forget_signals_of(process, id);
    map_remove(&process->parked, (uint64_t)id);
    if (--process->threads == 0) {
        map_remove(&tree->processes, (uint64_t)process->pid);
        process_free(process);
    }
}

void tree_free(struct tree *tree)
{
    map_for_each (entry, &tree->threads)
        free(entry->pointer);
    map_for_each (entry, &tree->processes)
        process_free(entry->pointer);
    map_free(&tree->threads);
    map_free(&tree->processes);
}

void tree_process_renew(struct tree_process *process)
{
    close_files(process);
    open_files(process);
    vector_free(&process->signals);
    process->child_signal = 0;
    process->end_seen = process->deadlock_reported = false;
}

static bool supersedes(const struct target_signal *new, const struct target_signal *old)
{
    if (new->info.si_signo != old->info.si_signo)
        return false;
    return !signal_is_fault(new->info.si_signo) ||
           (new->thread == old->thread &&new->info.si_code ==
                old->info.si_code &&registers_pc(&new->registers) ==
                registers_pc(&old->registers) &&
            registers_sp(&new->registers) == registers_sp(&old->registers));
}

void tree_remember_signal(struct tree_process *process, const struct target_signal *signal)
{
    signal_list *signals = &process->signals;
    size_t of_thread = 0;
    for (size_t i = signals->count; i-- > 0;) {
        of_thread += signals->items[i].thread == signal->thread;
        if (supersedes(signal, &signals->items[i]) || of_thread == SIGNALS_PER_THREAD) {
            vector_remove(signals, i, 1);
            break;
        }
    }
    vector_append(NULL, signals, *signal);
}

bool tree_has_faults(const struct tree_process *process)
{
    vector_for_each (signal, &process->signals)
        if (signal_is_fault(signal->info.si_signo))
            return true;
    return false;
}

static void tell_parent(struct tree *tree, pid_t thread, int signal)
{
    struct proc_stat stat;
    struct tree_process *parent =
        proc_read_stat(thread, &stat) ? tree_find_process(tree, stat.parent) : NULL;
    if (parent)
        parent->child_signal = signal;
}

void tree_describe(struct tree *tree, struct subject *subject, pid_t thread)
{
    const struct tree_process *process = tree_find_process(tree, subject->pid);
    if (!process)
        return;
    int fatal = WIFSIGNALED(subject->status) ? WTERMSIG(subject->status) : 0;
    const siginfo_t *last = NULL;
    vector_for_each (signal, &process->signals) {
        if (signal->info.si_signo == fatal || signal_is_fault(signal->info.si_signo))
            vector_append(NULL, &subject->signals, *signal);
        if (signal->info.si_signo == fatal)
            last = &signal->info;
    }
    if (!last)
        return;

    bool sent = last->si_code <= SI_USER;
    bool unprovoked = sent && last->si_pid == subject->pid && subject->signals.count == 1;
    subject->killed_by_kin =
        sent && last->si_pid != subject->pid && tree_find_process(tree, last->si_pid);
    subject->echoes_child = unprovoked && fatal == process->child_signal;
    /* Where the child too merely raised the signal, its parent's doing so is no sign of an echo. */
    if (!unprovoked || subject->echoes_child || fatal == SIGABRT)
        tell_parent(tree, thread, fatal);
}
