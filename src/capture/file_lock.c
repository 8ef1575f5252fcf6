#include "capture/file_lock.h"

#include "base/buffer.h"
#include "base/file.h"
#include "capture/descriptor.h"
#include "target/proc.h"

#include <inttypes.h>
#include <sys/syscall.h>

enum { LOCK_TABLE_LIMIT = 16 * MIB, RING_LIMIT = 16 };

/* "1: POSIX ADVISORY WRITE 4021 08:01:1311 0 EOF", with "->" before the type for a waiter. */
struct lock_entry {
    bool waiting, shared;
    struct slice type, file;
    pid_t pid; /* -1 for a lock that belongs to an open file description */
    uint64_t inode, start;
};

/* A process's wait, and the lock that is in its way. */
struct conflict {
    struct lock_entry waiter, holder;
};

static struct lock_entry parse_entry(struct slice line)
{
    struct lock_entry entry = {0};
    slice_take_word(&line); /* its number */
    slice_skip_spaces(&line);
    entry.waiting = slice_skip(&line, "->");
    entry.type = slice_take_word(&line);
    slice_take_word(&line); /* ADVISORY */
    entry.shared = slice_is(slice_take_word(&line), "READ");
    struct slice pid = slice_take_word(&line);
    entry.file = slice_take_word(&line);
    struct slice inode = slice_after(slice_after(entry.file, ":"), ":"),
                 start = slice_take_word(&line);
    int64_t number = 0;
    slice_take_signed(&pid, &number);
    entry.pid = (pid_t)number;
    slice_take_decimal(&inode, &entry.inode);
    slice_take_decimal(&start, &entry.start);
    return entry;
}

/* Waiters follow the lock that blocks them. An `inode` of 0 matches every file. */
static bool find_conflict(struct slice table, pid_t pid, uint64_t inode, struct conflict *conflict)
{
    *conflict = (struct conflict){0};
    for (struct slice line; slice_take_field(&table, '\n', &line);) {
        struct lock_entry entry = parse_entry(line);
        *(entry.waiting ? &conflict->waiter : &conflict->holder) = entry;
        if (entry.waiting && (inode ? entry.inode == inode && (entry.pid == pid || entry.pid < 0)
                                    : entry.pid == pid))
            return true;
    }
    return false;
}

/* The kernel names whoever took the lock, who may since have passed it on or exited. */
static const char *path_of_held(struct arena *arena, pid_t pid, const struct lock_entry *holder)
{
    number_list descriptors = proc_list(arena, "/proc/%d/fd", pid);
    vector_for_each (descriptor, &descriptors) {
        struct lock_entry held =
            parse_entry(proc_value(proc_read(arena, pid, "fdinfo/%d", *descriptor), "lock:"));
        if (slice_equals(held.file, holder->file) && held.pid == holder->pid &&
            slice_equals(held.type, holder->type))
            return proc_link(arena, pid, "fd/%d", *descriptor);
    }
    return NULL;
}

/*
 * The kernel names nobody for the lock of an open file description. Returns its one holder, or 0.
 */
static pid_t find_holder(const struct lock_entry *holder, pid_t waiter)
{
    AUTO_ARENA struct arena scratch = {0};
    number_list pids = proc_list(&scratch, "/proc");
    pid_t found = 0;
    vector_for_each (pid, &pids) {
        AUTO_ARENA struct arena paths = {0};
        if (*pid == waiter || !path_of_held(&paths, *pid, holder))
            continue;
        if (found)
            return 0;
        found = *pid;
    }
    return found;
}

static uint64_t inode_of(pid_t id, int descriptor)
{
    AUTO_ARENA struct arena scratch = {0};
    return proc_number(proc_read(&scratch, id, "fdinfo/%d", descriptor), "ino:");
}

/* The file on which a process waits for such a lock, or 0. */
static uint64_t awaited_inode(pid_t pid)
{
    struct proc_call call;
    return proc_read_call(pid, &call) && call.number == SYS_fcntl &&
                   call.arguments[1] == F_OFD_SETLKW
               ? inode_of(pid, (int)call.arguments[0])
               : 0;
}

/* A lock is a process's. With one thread, nobody else in that process can release it. */
static bool is_single_threaded(pid_t pid)
{
    struct proc_stat stat;
    return proc_read_stat(pid, &stat) && stat.threads == 1;
}

static struct lock describe_lock(struct arena *arena, const struct conflict *conflict, pid_t waiter)
{
    const struct lock_entry *holder = &conflict->holder;
    pid_t owner = holder->pid < 0 ? find_holder(holder, waiter) : holder->pid;
    const char *id =
        arena_format(arena, "%.*s+%" PRIu64, SLICE_ARGUMENTS(holder->file), holder->start);
    bool is_flock = slice_is(holder->type, "FLOCK");
    return (struct lock){
        .class = WAIT_FILE_LOCK,
        .kind = is_flock ? "flock" : "fcntl lock",
        .id = id,
        .key = arena_format(arena, "%s:%s", is_flock ? "flock" : "fcntl", id),
        .name = owner ? path_of_held(arena, owner, holder) : NULL,
        .owner = {.pid = owner, .id = owner},
        .basis = BASIS_READ,
        .shared = conflict->waiter.shared,
    };
}

/* Follows the holders from one process to the next. True if they lead back to the first. */
static bool add_ring(struct report *report, struct slice table, pid_t self, struct lock first)
{
    struct lock locks[RING_LIMIT] = {first};
    size_t count = 1;
    for (;; count++) {
        pid_t holder = (pid_t)locks[count - 1].owner.pid;
        struct conflict conflict;
        if (!locks[count - 1].name || !is_single_threaded(holder))
            return false;
        if (holder == self)
            break;
        if (count == RING_LIMIT || !find_conflict(table, holder, awaited_inode(holder), &conflict))
            return false;
        locks[count] = describe_lock(&report->arena, &conflict, holder);
    }
    for (size_t i = 1; i < count; i++) {
        struct thread *other = report_add_thread(report);
        other->id = other->pid = locks[i - 1].owner.pid;
        other->name = process_describe(&report->arena, (pid_t)other->id);
        other->state = "another process";
        other->waits_for = locks[i];
    }
    return true;
}

void file_lock_record(const struct target *target, int descriptor, struct report *report,
                      size_t index)
{
    AUTO_BUFFER struct buffer table = {0};
    struct conflict conflict;
    uint64_t inode = inode_of(target->proc_id, descriptor);
    if (!file_read(AT_FDCWD, "/proc/locks", LOCK_TABLE_LIMIT, &table) ||
        !find_conflict(buffer_slice(&table), target->pid, inode, &conflict))
        return;

    struct lock lock = describe_lock(&report->arena, &conflict, target->pid);
    if (!add_ring(report, buffer_slice(&table), target->pid, lock)) {
        if (lock.name && lock.owner.pid != target->pid)
            lock.owner_state = OWNER_OTHER_PROCESS;
        else
            lock.owner = (struct party){0};
    }
    lock.name = proc_link(&report->arena, target->proc_id, "fd/%d", descriptor);
    report->threads.items[index].waits_for = lock;
}
