/* The system call in which each thread is blocked, and what would end it. */
#include "base/buffer.h"
#include "base/clock.h"
#include "capture/descriptor.h"
#include "capture/file_lock.h"
#include "capture/state.h"
#include "target/proc.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/wait.h>

enum { LISTED_LIMIT = 3, POLLED_LIMIT = 1024, PEER_LIMIT = 128, RESUME_PATIENCE_MS = 2000 };

/* One thread's call, and the list of things that it waits on. */
struct wait {
    struct capture *capture;
    struct descriptors *descriptors;
    size_t thread_index;
    const uint64_t *arguments;
    struct system_call call; /* apart from its thread, which moves if a peer is added */
    struct buffer text;
    size_t count;
    size_t mutual_count; /* of children that wait on this process */
};

/* Counts one more object. Returns true if there is room to name it. */
static bool begin_object(struct wait *wait)
{
    if (wait->count > 0 && wait->count < LISTED_LIMIT)
        buffer_add(&wait->text, "; ");
    return wait->count++ < LISTED_LIMIT;
}

static void add_peer(struct wait *wait, pid_t pid)
{
    struct report *report = wait->capture->report;
    peer_list *peers = &wait->call.peers;
    vector_for_each (peer, peers)
        if (peer->pid == pid)
            return;
    if (peers->count == PEER_LIMIT) {
        wait->call.external = true;
        return;
    }
    const char *name = report_text(report, proc_read(&wait->descriptors->arena, pid, "comm"));
    *vector_push(&report->arena, peers) = (struct peer){.pid = pid, .name = name};
}

static void add_descriptor(struct wait *wait, int descriptor)
{
    if (descriptor < 0)
        return;
    const struct description *description = descriptor_describe(wait->descriptors, descriptor);
    wait->call.external |= description->external;
    vector_for_each (pid, &description->peers)
        add_peer(wait, *pid);
    if (!begin_object(wait))
        return;
    buffer_add(&wait->text, description->text);

    /* What the call's name says, such as that it accepts or polls, is the more telling. */
    enum wait_class class = wait->call.wait.class;
    wait->call.wait = description->wait;
    wait->call.wait.key = arena_string(&wait->capture->report->arena, description->wait.key);
    if (class != WAIT_OTHER)
        wait->call.wait.class = class;
}

static void on_descriptor(struct wait *wait)
{
    add_descriptor(wait, (int)wait->arguments[0]);
}

static void on_sending(struct wait *wait)
{
    wait->call.sending = true;
    on_descriptor(wait);
}

static void on_poll_set(struct wait *wait)
{
    struct pollfd entry;
    for (size_t i = 0; i < MIN(wait->arguments[1], POLLED_LIMIT); i++)
        if (target_read(wait->capture->target, wait->arguments[0] + i * sizeof entry, &entry,
                        sizeof entry))
            add_descriptor(wait, entry.fd);
}

static void on_select_sets(struct wait *wait)
{
    struct target *target = wait->capture->target;
    for (size_t descriptor = 0; descriptor < MIN(wait->arguments[0], POLLED_LIMIT); descriptor++) {
        unsigned reading = target_u8(target, wait->arguments[1] + descriptor / CHAR_BIT);
        unsigned writing = target_u8(target, wait->arguments[2] + descriptor / CHAR_BIT);
        if ((reading | writing) >> descriptor % CHAR_BIT & 1)
            add_descriptor(wait, (int)descriptor);
    }
}

static void on_epoll_set(struct wait *wait)
{
    struct slice info = proc_read(&wait->descriptors->arena, wait->descriptors->id, "fdinfo/%d",
                                  (int)wait->arguments[0]);
    for (struct slice line; slice_take_field(&info, '\n', &line);)
        if (slice_starts_with(line, "tfd:"))
            add_descriptor(wait, (int)proc_number(line, "tfd:"));
}

static void add_child(struct wait *wait, pid_t child)
{
    add_peer(wait, child);
    const char *waiting = descriptor_wait_on_us(wait->descriptors, child);
    wait->mutual_count += waiting != NULL;
    if (!begin_object(wait))
        return;
    buffer_format(&wait->text, "child %s", process_describe(&wait->descriptors->arena, child));
    lock_set_other_process(&wait->call.wait, child);
    if (waiting)
        buffer_format(&wait->text, ", itself blocked %s a pipe whose other end this process has",
                      waiting);
}

/* `wanted` is a pid as the process knows it; any other number means whichever child. */
static void add_children(struct wait *wait, pid_t wanted)
{
    const struct target *target = wait->capture->target;
    bool same_ids = target->proc_id && target->pid == target->inner_pid;
    if (wanted > 0 && same_ids) {
        add_child(wait, wanted);
    } else if (wanted > 0 && begin_object(wait)) {
        buffer_format(&wait->text, "child process %d", wanted);
    } else if (target->proc_id) {
        number_list children = proc_list_children(&wait->descriptors->arena, target->pid);
        vector_for_each (child, &children)
            add_child(wait, *child);
    }
    if (wait->count == 0 && begin_object(wait))
        buffer_add(&wait->text, "any child");
    wait->call.external = wait->call.peers.count == 0;
    wait->call.mutual = wait->mutual_count == wait->count; /* any other may yet end the wait */
}

static void on_wait4(struct wait *wait)
{
    add_children(wait, (pid_t)wait->arguments[0]);
}

static void on_waitid(struct wait *wait)
{
    add_children(wait, wait->arguments[0] == P_PID ? (pid_t)wait->arguments[1] : 0);
}

static void on_any_child(struct wait *wait)
{
    add_children(wait, 0);
}

static void add_path(struct wait *wait, uint64_t address)
{
    const char *path =
        target_string(wait->capture->target, address, PATH_MAX, &wait->descriptors->arena);
    wait->call.external = true;
    if (path && begin_object(wait))
        buffer_format(&wait->text, "file %s", path);
}

static void on_open(struct wait *wait)
{
    add_path(wait, wait->arguments[0]);
}

static void on_openat(struct wait *wait)
{
    add_path(wait, wait->arguments[1]);
}

/* A stop takes a thread out of its call, and so off the kernel's list of who awaits a lock. */
static void let_block_again(pid_t thread)
{
    int64_t deadline = clock_monotonic_ms() + RESUME_PATIENCE_MS;
    struct proc_stat stat;
    while (proc_read_stat(thread, &stat) && (stat.state == 'R' || stat.state == 'D') &&
           clock_monotonic_ms() < deadline)
        clock_sleep_ms(1);
}

static void on_file_lock(struct wait *wait)
{
    struct capture *capture = wait->capture;
    on_descriptor(wait);
    if (!capture->target->proc_id)
        return;
    let_block_again(capture->seen.items[wait->thread_index].id);
    file_lock_record(capture->target, (int)wait->arguments[0], capture->report, wait->thread_index);
    pid_t holder = (pid_t)capture->report->threads.items[wait->thread_index].waits_for.owner.pid;
    wait->call.external = !holder;
    if (holder && holder != capture->target->pid)
        add_peer(wait, holder);
}

/* A semaphore or a lock in shared memory may be released by any process that has that mapped. */
static void on_futex(struct wait *wait)
{
    struct target *target = wait->capture->target;
    const struct target_mapping *mapping = target_mapping_at(target, wait->arguments[0]);
    struct shared_word word;
    if (!mapping || !mapping->shared || (wait->arguments[1] & FUTEX_PRIVATE_FLAG))
        return;
    if (target->proc_id && wait->descriptors->find_peers &&
        shared_word_find(&wait->descriptors->arena, target->pid, wait->arguments[0], &word)) {
        wait->call.wait.key = arena_string(&wait->capture->report->arena, word.key);
        vector_for_each (pid, &word.relatives)
            add_peer(wait, *pid);
    }
    wait->call.external |= wait->call.peers.count == 0;
}

static void on_outside_event(struct wait *wait)
{
    wait->call.external = true;
}

enum timeout { NEVER, ALWAYS, BY_POINTER, BY_MILLISECONDS };

static const struct call {
    const char *const *names;
    void (*describe)(struct wait *wait);
    enum timeout timeout;
    size_t timeout_argument;
} calls[] = {
    {WORDS("read", "readv", "pread64", "recvfrom", "recvmsg", "recvmmsg", "splice", "accept",
           "accept4", "connect", "fsync", "fdatasync"),
     on_descriptor, NEVER, 0},
    {WORDS("write", "writev", "pwrite64", "sendto", "sendmsg", "sendmmsg", "sendfile"), on_sending,
     NEVER, 0},
    {WORDS("poll"), on_poll_set, BY_MILLISECONDS, 2},
    {WORDS("ppoll"), on_poll_set, BY_POINTER, 2},
    {WORDS("select", "pselect6"), on_select_sets, BY_POINTER, 4},
    {WORDS("epoll_wait", "epoll_pwait"), on_epoll_set, BY_MILLISECONDS, 3},
    {WORDS("epoll_pwait2"), on_epoll_set, BY_POINTER, 3},
    {WORDS("wait4"), on_wait4, NEVER, 0},
    {WORDS("waitid"), on_waitid, NEVER, 0},
    {WORDS("vfork", "clone", "clone3"), on_any_child, NEVER, 0},
    {WORDS("open"), on_open, NEVER, 0},
    {WORDS("openat"), on_openat, NEVER, 0},
    {WORDS("flock", "fcntl"), on_file_lock, NEVER, 0},
    {WORDS("nanosleep", "clock_nanosleep"), NULL, ALWAYS, 0},
    {WORDS("futex"), on_futex, BY_POINTER, 3},
    {WORDS("futex_waitv"), NULL, BY_POINTER, 3},
    {WORDS("semtimedop"), on_outside_event, BY_POINTER, 3},
    {WORDS("rt_sigtimedwait"), on_outside_event, BY_POINTER, 2},
};

static const struct call *find_call(const char *name)
{
    array_for_each (call, calls)
        if (slice_is_any(slice_of(name), call->names))
            return call;
    return NULL;
}

static bool is_timed(const struct call *call, const uint64_t *arguments)
{
    uint64_t timeout = arguments[call->timeout_argument];
    return call->timeout == ALWAYS || (call->timeout == BY_POINTER && timeout != 0) ||
           (call->timeout == BY_MILLISECONDS && (int)timeout >= 0);
}

static void describe_call(struct wait *wait, const struct call *call)
{
    struct report *report = wait->capture->report;
    if (call->describe)
        call->describe(wait);
    if (wait->count > LISTED_LIMIT)
        buffer_format(&wait->text, "; and %zu more", wait->count - LISTED_LIMIT);
    struct system_call *described = &wait->call;
    if (wait->count > 1) /* any of them ends the wait, so it has no one owner */
        described->wait = (struct lock){.class = described->wait.class, .basis = BASIS_READ};
    described->timed = described->wait.timed = is_timed(call, wait->arguments);
    described->object = report_text(report, buffer_slice(&wait->text));
    buffer_free(&wait->text);
}

/* Some runtimes wait for a child by sleeping until SIGCHLD comes, which only their frames show. */
static const struct call *call_as_meant(struct thread *thread, struct wait *wait)
{
    static const struct call awaiting_child = {.describe = on_any_child};
    bool for_child = thread->waits_for.class == WAIT_CHILD;
    if (for_child)
        thread->waits_for = (struct lock){0};
    if (!for_child || !wait->call.name || wait->call.wait.class == WAIT_CHILD)
        return find_call(wait->call.name);
    wait->call.wait.class = WAIT_CHILD;
    return &awaiting_child;
}

/* A task is in no system call, but its runtime knows the descriptor that it waits on. */
static void name_descriptor(struct capture *capture, struct descriptors *descriptors,
                            struct thread *task)
{
    struct arena *arena = &capture->report->arena;
    const struct description *description =
        descriptor_describe(descriptors, (int)task->waits_for.descriptor.value);
    task->waits_for.name = arena_string(arena, description->text);
    task->waits_for.key = arena_string(arena, description->wait.key);

    struct wait wait = {.capture = capture, .descriptors = descriptors, .call = task->system_call};
    wait.call.external |= description->external;
    vector_for_each (pid, &description->peers)
        add_peer(&wait, *pid);
    task->system_call = wait.call;
}

void blocked_record(struct capture *capture)
{
    AUTO(descriptors_free)
    struct descriptors descriptors = {
        .pid = capture->target->pid,
        .id = capture->target->proc_id,
        .find_peers = capture->report->kind != KIND_CRASH,
    };
    for (size_t i = 0; i < capture->seen.count; i++) {
        const struct syscall *syscall = &capture->seen.items[i].syscall;
        struct wait wait = {.capture = capture,
                            .descriptors = &descriptors,
                            .thread_index = i,
                            .arguments = syscall->arguments};
        system_call_set_name(&wait.call, syscall->name);
        const struct call *call = call_as_meant(&capture->report->threads.items[i], &wait);
        if (call)
            describe_call(&wait, call);
        else if (syscall->name)
            on_outside_event(&wait);
        capture->report->threads.items[i].system_call = wait.call;
    }
    vector_for_each (thread, &capture->report->threads)
        if (thread->waits_for.descriptor.known && capture->target->proc_id)
            name_descriptor(capture, &descriptors, thread);
}
