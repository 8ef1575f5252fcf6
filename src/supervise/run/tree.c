#include "supervise/run/tree.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "supervise/census.h"
#include "supervise/identity.h"

#include <fcntl.h>
#include <sys/wait.h>

/* HotSpot's crash reporter takes some twenty faults of its own after the one that matters. */
enum { SIGNALS_PER_THREAD = 64 };

/* A launcher passes on the signal that killed its child at once. One much later is its own. */
enum { ECHO_MS = 10 * SECOND_MS };

static void close_files(struct tree_process *process)
{
    close_at(&process->memory);
    close_at(&process->maps);
    process->memory = process->maps = -1;
    tripwire_remove(&process->tripwire);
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

struct tree_thread *tree_add(struct tree *tree, pid_t id)
{
    tree->latest = process_id_of(tree, id);
    struct tree_thread *thread = heap_new(struct tree_thread);
    *thread = (struct tree_thread){.id = id, .process = tree_process(tree, tree->latest)};
    LIST_INSERT_HEAD(&thread->process->threads, thread, siblings);
    map_insert(&tree->threads, (uint64_t)id, NULL)->pointer = thread;
    return thread;
}

struct tree_thread *tree_find_thread(const struct tree *tree, pid_t id)
{
    const struct map_entry *entry = map_find(&tree->threads, (uint64_t)id);
    return entry ? entry->pointer : NULL;
}

struct tree_process *tree_find_process(const struct tree *tree, pid_t pid)
{
    const struct map_entry *entry = map_find(&tree->processes, (uint64_t)pid);
    return entry ? entry->pointer : NULL;
}

pid_t tree_forker_among_threads(const struct tree *tree, pid_t pid)
{
    const struct tree_process *child = tree_find_process(tree, pid);
    const struct tree_thread *forker = child ? tree_find_thread(tree, child->forker) : NULL;
    if (!forker || !forker->running)
        return 0;
    return LIST_NEXT(LIST_FIRST(&forker->process->threads), siblings) ? forker->id : 0;
}

static void process_free(struct tree_process *process)
{
    close_files(process);
    map_free(&process->parked);
    free(process);
}

static void forget_signal(struct tree_thread *thread, size_t index)
{
    thread->process->faults -= signal_is_fault(thread->signals.items[index].signal.info.si_signo);
    vector_remove(&thread->signals, index, 1);
}

static void forget_signals(struct tree_thread *thread)
{
    while (thread->signals.count > 0)
        forget_signal(thread, thread->signals.count - 1);
    vector_free(&thread->signals);
}

void tree_note_child_death(struct tree_process *parent, int signal)
{
    parent->child_death.signal = signal;
    parent->child_death.at = clock_monotonic_ms();
}

static void tell_parent(const struct tree *tree, const struct tree_process *process)
{
    struct tree_process *parent = tree_find_process(tree, process->own_death.parent);
    if (parent)
        tree_note_child_death(parent, process->own_death.signal);
}

void tree_forget(struct tree *tree, pid_t id)
{
    AUTO_FREE struct tree_thread *thread = tree_find_thread(tree, id);
    if (!thread)
        return;
    map_remove(&tree->threads, (uint64_t)id);
    LIST_REMOVE(thread, siblings);
    forget_signals(thread);

    struct tree_process *process = thread->process;
    map_remove(&process->parked, (uint64_t)id);
    if (LIST_EMPTY(&process->threads)) {
        tell_parent(tree, process); /* again, since the report may have taken long */
        map_remove(&tree->processes, (uint64_t)process->pid);
        process_free(process);
    }
}

void tree_free(struct tree *tree)
{
    map_for_each (entry, &tree->threads) {
        forget_signals(entry->pointer);
        free(entry->pointer);
    }
    map_for_each (entry, &tree->processes)
        process_free(entry->pointer);
    map_free(&tree->threads);
    map_free(&tree->processes);
}

void tree_process_renew(struct tree_process *process)
{
    close_files(process);
    open_files(process);
    struct tree_thread *thread;
    LIST_FOREACH (thread, &process->threads, siblings)
        forget_signals(thread);
    process->child_death.signal = 0;
    process->end_seen = process->is_tracer = false;
    process->calls_left = 0;
}

static bool supersedes(const struct target_signal *later, const struct target_signal *earlier)
{
    if (later->info.si_signo != earlier->info.si_signo)
        return false;
    return !signal_is_fault(later->info.si_signo) ||
           (later->info.si_code == earlier->info.si_code &&
            registers_pc(&later->registers) == registers_pc(&earlier->registers) &&
            registers_sp(&later->registers) == registers_sp(&earlier->registers));
}

void tree_remember_signal(struct tree *tree, struct tree_thread *thread,
                          const struct target_signal *signal)
{
    for (size_t i = thread->signals.count; i-- > 0;) {
        if (supersedes(signal, &thread->signals.items[i].signal)) {
            forget_signal(thread, i);
            break;
        }
    }
    if (thread->signals.count == SIGNALS_PER_THREAD)
        forget_signal(thread, 0);
    *vector_push(NULL, &thread->signals) = (struct tree_signal){*signal, tree->signals_seen++};
    thread->process->faults += signal_is_fault(signal->info.si_signo);
}

static int compare_order(const void *a, const void *b)
{
    return COMPARE(((const struct tree_signal *)a)->order, ((const struct tree_signal *)b)->order);
}

/* Lists the faults and the fatal signal, oldest first. */
static void list_signals(const struct tree_process *process, int fatal, signal_list *signals)
{
    AUTO_VECTOR VECTOR(struct tree_signal) found = {0};
    const struct tree_thread *thread;
    LIST_FOREACH (thread, &process->threads, siblings)
        vector_for_each (seen, &thread->signals)
            if (seen->signal.info.si_signo == fatal || signal_is_fault(seen->signal.info.si_signo))
                vector_append(NULL, &found, *seen);
    vector_sort(&found, compare_order);
    vector_for_each (seen, &found)
        vector_append(NULL, signals, seen->signal);
}

void tree_describe(struct tree *tree, struct trigger *trigger, pid_t thread)
{
    struct tree_process *process = tree_find_process(tree, trigger->pid);
    if (!process)
        return;
    trigger->panic_snapshot = tripwire_copy_snapshot(&process->tripwire);
    int fatal = WIFSIGNALED(trigger->status) ? WTERMSIG(trigger->status) : 0;
    list_signals(process, fatal, &trigger->signals);
    const siginfo_t *last = NULL;
    vector_for_each (signal, &trigger->signals)
        if (signal->info.si_signo == fatal)
            last = &signal->info;
    if (!last)
        return;

    bool sent = last->si_code <= SI_USER;
    bool unprovoked = sent && last->si_pid == trigger->pid && trigger->signals.count == 1;
    trigger->killed_by_kin =
        sent && last->si_pid != trigger->pid && tree_find_process(tree, last->si_pid);
    trigger->echoes_child = unprovoked && fatal == process->child_death.signal &&
                            clock_ms_until(process->child_death.at + ECHO_MS) > 0;

    /* Where the child too merely raised the signal, its parent's doing so is no sign of an echo. */
    struct proc_stat stat;
    if ((!unprovoked || trigger->echoes_child || fatal == SIGABRT) &&
        proc_read_stat(thread, &stat)) {
        process->own_death.parent = stat.parent;
        process->own_death.signal = fatal;
        tell_parent(tree, process);
    }
}
