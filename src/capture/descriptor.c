#include "capture/descriptor.h"

#include "base/cstring.h"
#include "base/debug.h"
#include "target/proc.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/syscall.h>

enum { PEER_SEARCH_LIMIT = 8 };

const char *process_describe(struct arena *arena, pid_t pid)
{
    struct slice name = slice_trim(proc_read(arena, pid, "comm"));
    return name.size ? arena_format(arena, "process %d (%.*s)", pid, SLICE_ARGUMENTS(name))
                     : arena_format(arena, "process %d", pid);
}

static bool opened_for_writing(struct arena *arena, pid_t id, int descriptor)
{
    return (proc_open_flags(proc_read(arena, id, "fdinfo/%d", descriptor)) & O_ACCMODE) != O_RDONLY;
}

static bool has_pipe_end(pid_t pid, const char *link, bool writing)
{
    AUTO_ARENA struct arena scratch = {0};
    number_list descriptors = proc_list(&scratch, "/proc/%d/fd", pid);
    vector_for_each (descriptor, &descriptors)
        if (string_equals(proc_link(&scratch, pid, "fd/%d", *descriptor), link) &&
            opened_for_writing(&scratch, pid, *descriptor) == writing)
            return true;
    return false;
}

/* Having the far end open is not using it, and others may have it too: the peer is inferred. */
static const char *describe_pipe(struct descriptors *descriptors, int descriptor, const char *link,
                                 uint64_t inode, struct lock *wait)
{
    struct arena *arena = &descriptors->arena;
    const char *pipe = arena_format(arena, "pipe %" PRIu64, inode);
    wait->class = WAIT_PIPE;
    wait->key = arena_format(arena, "pipe:%" PRIu64, inode);
    if (!descriptors->find_peers || descriptors->searches++ >= PEER_SEARCH_LIMIT)
        return pipe;
    bool peer_writes = !opened_for_writing(arena, descriptors->id, descriptor);
    const char *verb = peer_writes ? "writes to" : "reads from";
    pid_t self = (pid_t)proc_number(proc_read(arena, descriptors->id, "status"), "Tgid:");
    number_list pids = proc_list(arena, "/proc");
    vector_for_each (pid, &pids) {
        if (*pid == self || *pid == getpid() || !has_pipe_end(*pid, link, peer_writes))
            continue;
        debug("owner", "process %d is taken to serve %s: it is the first with the far end open",
              *pid, pipe);
        lock_set_other_process(wait, *pid);
        wait->basis = BASIS_INFERRED;
        return arena_format(arena, "%s, which %s %s", pipe, process_describe(arena, *pid), verb);
    }
    if (!has_pipe_end(descriptors->id, link, peer_writes))
        return pipe;
    wait->owner_state = OWNER_THIS_PROCESS;
    return arena_format(arena, "%s, which only this process %s", pipe, verb);
}

const char *descriptor_wait_on_us(struct descriptors *descriptors, pid_t other)
{
    struct arena *arena = &descriptors->arena;
    struct proc_call call;
    if (!descriptors->find_peers || !proc_read_call(other, &call))
        return NULL;
    bool writing = call.number == SYS_write || call.number == SYS_writev;
    const char *link = proc_link(arena, other, "fd/%d", (int)call.arguments[0]);
    if ((!writing && call.number != SYS_read) || !string_starts_with(link, "pipe:") ||
        !has_pipe_end(descriptors->id, link, !writing))
        return NULL;
    return writing ? "writing to" : "reading from";
}

/* "0100007F:1F90": the address as 32-bit words in the machine's byte order, then the port. */
static const char *describe_endpoint(struct arena *arena, struct slice text)
{
    enum { WORD_DIGITS = 8, IPV6_WORDS = 4 };
    struct slice digits = slice_before(text, ":"), port_digits = slice_after(text, ":");
    uint32_t words[IPV6_WORDS] = {0};
    uint64_t number = 0;
    for (size_t i = 0; i < IPV6_WORDS; i++) {
        struct slice word = slice_head(slice_from(digits, i * WORD_DIGITS), WORD_DIGITS);
        words[i] = slice_take_hex(&word, &number) ? (uint32_t)number : 0;
    }
    if (!slice_take_hex(&port_digits, &number) || number == 0)
        return NULL;
    char address[INET6_ADDRSTRLEN];
    bool ipv6 = digits.size > WORD_DIGITS;
    inet_ntop(ipv6 ? AF_INET6 : AF_INET, words, address, sizeof address);
    return arena_format(arena, ipv6 ? "[%s]:%" PRIu64 : "%s:%" PRIu64, address, number);
}

static void read_socket_table(struct descriptors *descriptors, const char *table,
                              const char *protocol)
{
    enum { LOCAL = 1, REMOTE = 2, UNIX_INODE = 6, UNIX_PATH = 7, INET_INODE = 9, COLUMNS };
    struct arena *arena = &descriptors->arena;
    struct slice text = proc_read(arena, descriptors->id, "net/%s", table);
    bool is_unix = string_equals(table, "unix");
    for (struct slice line; slice_take_field(&text, '\n', &line);) {
        struct slice columns[COLUMNS];
        array_for_each (column, columns)
            *column = slice_take_word(&line);
        uint64_t inode;
        if (!slice_take_decimal(&columns[is_unix ? UNIX_INODE : INET_INODE], &inode))
            continue;
        const char *local = is_unix ? arena_slice(arena, columns[UNIX_PATH])
                                    : describe_endpoint(arena, columns[LOCAL]);
        const char *remote = is_unix ? NULL : describe_endpoint(arena, columns[REMOTE]);
        map_insert(&descriptors->sockets, inode, NULL)->pointer =
            remote              ? arena_format(arena, "%s socket to %s", protocol, remote)
            : local && local[0] ? arena_format(arena, "%s socket on %s", protocol, local)
                                : arena_format(arena, "%s socket %" PRIu64, protocol, inode);
    }
}

static const char *describe_socket(struct descriptors *descriptors, uint64_t inode)
{
    static const char *const tables[][2] = {
        {"tcp", "TCP"}, {"tcp6", "TCP"}, {"udp", "UDP"}, {"udp6", "UDP"}, {"unix", "Unix"},
    };
    if (descriptors->sockets.count == 0)
        array_for_each (table, tables)
            read_socket_table(descriptors, (*table)[0], (*table)[1]);
    const struct map_entry *entry = map_find(&descriptors->sockets, inode);
    return entry ? entry->pointer : arena_format(&descriptors->arena, "socket %" PRIu64, inode);
}

static const char *describe(struct descriptors *descriptors, int descriptor, struct lock *wait)
{
    struct arena *arena = &descriptors->arena;
    const char *link =
        descriptors->id ? proc_link(arena, descriptors->id, "fd/%d", descriptor) : NULL;
    struct slice rest = slice_of(link);
    uint64_t inode;
    if (!link)
        return arena_format(arena, "descriptor %d", descriptor);
    if (slice_skip(&rest, "pipe:[") && slice_take_decimal(&rest, &inode))
        return describe_pipe(descriptors, descriptor, link, inode, wait);
    if (slice_skip(&rest, "socket:[") && slice_take_decimal(&rest, &inode)) {
        wait->class = WAIT_SOCKET;
        wait->key = arena_format(arena, "socket:%" PRIu64, inode);
        return describe_socket(descriptors, inode);
    }
    if (slice_skip(&rest, "anon_inode:")) {
        slice_skip(&rest, "[");
        return arena_format(arena, "%.*s %d", SLICE_ARGUMENTS(slice_before(rest, "]")), descriptor);
    }
    wait->class = WAIT_FILE;
    bool terminal = string_starts_with_any(link, "/dev/pts/", "/dev/tty");
    return arena_format(arena, "%s %s", terminal ? "terminal" : "file", link);
}

const struct description *descriptor_describe(struct descriptors *descriptors, int descriptor)
{
    struct map_entry *entry = map_insert(&descriptors->descriptions, (uint64_t)descriptor, NULL);
    if (!entry->pointer) {
        struct description *description = arena_new(&descriptors->arena, struct description);
        description->wait = (struct lock){.class = WAIT_OTHER, .basis = BASIS_READ};
        description->text = describe(descriptors, descriptor, &description->wait);
        entry->pointer = description;
    }
    return entry->pointer;
}

void descriptors_free(struct descriptors *descriptors)
{
    map_free(&descriptors->descriptions);
    map_free(&descriptors->sockets);
    arena_free(&descriptors->arena);
}
