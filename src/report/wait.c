#include "report/wait.h"

#include "report/fields.h"

#include <inttypes.h>

static const char *const class_names[] = {
    [WAIT_OTHER] = "other",
    [WAIT_MUTEX] = "mutex",
    [WAIT_RWLOCK] = "rwlock",
    [WAIT_INTERPRETER] = "interpreter",
    [WAIT_ALLOCATOR] = "allocator",
    [WAIT_ONCE] = "once",
    [WAIT_LOADER] = "loader",
    [WAIT_FILE_LOCK] = "file-lock",
    [WAIT_EXECUTOR] = "executor",
    [WAIT_CARRIER] = "carrier",
    [WAIT_POOL] = "pool",
    [WAIT_SEMAPHORE] = "semaphore",
    [WAIT_TURN] = "turn",
    [WAIT_SAFEPOINT] = "safepoint",
    [WAIT_THREAD] = "thread",
    [WAIT_TASK] = "task",
    [WAIT_CHILD] = "child",
    [WAIT_CONDITION] = "condition",
    [WAIT_EVENT] = "event",
    [WAIT_QUEUE] = "queue",
    [WAIT_FUTURE] = "future",
    [WAIT_COLLECTIVE] = "collective",
    [WAIT_FUTEX] = "futex",
    [WAIT_PIPE] = "pipe",
    [WAIT_SOCKET] = "socket",
    [WAIT_FILE] = "file",
    [WAIT_CONNECTION] = "connection",
    [WAIT_POLL] = "poll",
    [WAIT_SIGNAL] = "signal",
    [WAIT_SLEEP] = "sleep",
};

static const char *const owner_state_names[] = {
    [OWNER_EXITED] = "exited",
    [OWNER_LOST_IN_FORK] = "lost-in-fork",
    [OWNER_OTHER_PROCESS] = "other-process",
    [OWNER_THIS_PROCESS] = "this-process",
};

static const char *const reentry_names[] = {
    [REENTRY_FINALIZER] = "finalizer",
    [REENTRY_SIGNAL] = "signal-handler",
};

static const struct field lock_fields[] = {
    FIELD(lock, class, CHOICE, "What sort of wait it is, for programs.", CHOICES(class_names)),
    FIELD(lock, kind, TEXT, "What sort of lock it is."),
    FIELD(lock, id, TEXT, "Its identity within the report."),
    FIELD(lock, key, TEXT, "Its identity in every process that shares it."),
    FIELD(lock, name, TEXT, "Its variable, class or file.", .privacy = PRIVACY_PATH),
    FIELD_AS("owner", lock, owner.id, INTEGER,
             "The id of the thread, or other process, that holds it."),
    FIELD_AS("owner_pid", lock, owner.pid, INTEGER, "The owner's process, if it is another."),
    FIELD_AS("owner_host", lock, owner.host, TEXT, "The owner's host, if it is another.",
             .privacy = PRIVACY_IDENTITY),
    FIELD(lock, owner_state, CHOICE, "Why the owner is not among the threads.",
          CHOICES(owner_state_names)),
    FIELD(lock, basis, CHOICE, "Whether all this was read, or some of it inferred.",
          CHOICES(basis_names)),
    FIELD(lock, readers, INTEGER, "At least so many hold it for reading."),
    FIELD(lock, places, INTEGER, "How many can hold it at once."),
    FIELD(lock, queued, INTEGER, "How many jobs wait in the executor's queue."),
    FIELD(lock, descriptor, NUMBER, "The descriptor of the socket that a task waits on."),
    FIELD(lock, reentry, CHOICE, "What made its holder ask for it again.", CHOICES(reentry_names)),
    FIELD(lock, reentered_by, TEXT, "The function that was run in that way."),
    FIELD(lock, shared, FLAG, "It is held or wanted for reading."),
    FIELD(lock, timed, FLAG, "The wait has a time limit."),
};
const struct record lock_record = RECORD(lock);

static const struct field peer_fields[] = {
    FIELD(peer, pid, INTEGER, "Its id."),
    FIELD(peer, name, TEXT, "Its short name.", .privacy = PRIVACY_PATH),
    FIELD(peer, working, FLAG, "It, or a descendant, did something while the waiter was watched."),
};
static const struct record peer_record = RECORD(peer);

static const struct field system_call_fields[] = {
    FIELD(system_call, name, TEXT, "The call."),
    FIELD(system_call, object, TEXT, "What it waits on.", .privacy = PRIVACY_FREE),
    FIELD(system_call, wait, RECORD, "What it waits on, for programs.", .record = &lock_record),
    FIELD(system_call, timed, FLAG, "The wait has a time limit."),
    FIELD(system_call, peers, RECORDS, "The other processes that could end the wait.",
          .record = &peer_record),
    FIELD(system_call, external, FLAG, "A client, a terminal, a signal or the like could end it."),
    FIELD(system_call, sending, FLAG, "It waits for room, and not for data."),
    FIELD(system_call, mutual, FLAG, "The child is itself blocked on a pipe to this process."),
};
const struct record system_call_record = RECORD(system_call);

struct lock lock_new(struct arena *arena, enum wait_class class, const char *kind, uint64_t address)
{
    const char *id = address ? arena_format(arena, "0x%" PRIx64, address) : NULL;
    return (struct lock){.class = class, .kind = kind, .id = id, .basis = BASIS_READ};
}

void lock_set_other_process(struct lock *lock, int64_t pid)
{
    lock->owner = (struct party){.pid = pid, .id = pid};
    lock->owner_state = OWNER_OTHER_PROCESS;
}

bool lock_is_join(const struct lock *lock)
{
    return lock->class == WAIT_THREAD || lock->class == WAIT_TASK;
}

bool lock_can_be_held(const struct lock *lock)
{
    switch (lock->class) {
    case WAIT_MUTEX:
    case WAIT_RWLOCK:
    case WAIT_INTERPRETER:
    case WAIT_ALLOCATOR:
    case WAIT_ONCE:
    case WAIT_LOADER:
    case WAIT_FILE_LOCK:
        return true;
    default:
        return false;
    }
}

bool lock_has_places(const struct lock *lock)
{
    return lock->class == WAIT_EXECUTOR || lock->class == WAIT_CARRIER ||
           lock->class == WAIT_POOL || lock->class == WAIT_SEMAPHORE;
}

bool lock_owner_is_gone(const struct lock *lock)
{
    return lock->owner_state == OWNER_EXITED || lock->owner_state == OWNER_LOST_IN_FORK;
}

static const struct call_class {
    enum wait_class class;
    const char *const *names;
} call_classes[] = {
    {WAIT_FUTEX, WORDS("futex", "futex_time64", "futex_waitv")},
    {WAIT_POLL, WORDS("poll", "ppoll", "select", "_newselect", "pselect6", "epoll_wait",
                      "epoll_pwait", "epoll_pwait2")},
    {WAIT_SLEEP, WORDS("nanosleep", "clock_nanosleep")},
    {WAIT_CHILD, WORDS("wait4", "waitid", "waitpid", "vfork", "clone", "clone3")},
    {WAIT_CONNECTION, WORDS("accept", "accept4")},
    {WAIT_SOCKET, WORDS("connect", "recv", "recvfrom", "recvmsg", "recvmmsg", "send", "sendto",
                        "sendmsg", "sendmmsg")},
    {WAIT_SIGNAL, WORDS("pause", "rt_sigtimedwait", "rt_sigsuspend", "sigsuspend")},
    {WAIT_FILE_LOCK, WORDS("flock", "fcntl")},
    {WAIT_FILE, WORDS("open", "openat", "fsync", "fdatasync")},
    /* A thread that signals itself is found in these, which wait for nothing. */
    {WAIT_NONE, WORDS("kill", "tkill", "tgkill")},
};

static enum wait_class class_of_call(const char *name)
{
    array_for_each (row, call_classes)
        if (slice_is_any(slice_of(name), row->names))
            return row->class;
    return WAIT_OTHER;
}

void system_call_set_name(struct system_call *call, const char *name)
{
    call->name = name;
    call->wait.class = name ? class_of_call(name) : WAIT_NONE;
    call->wait.basis = call->wait.class ? BASIS_READ : BASIS_UNKNOWN;
}

const char *wait_class_name(enum wait_class class)
{
    return class_names[class ?: WAIT_OTHER];
}
