#include "capture/descriptor.h"

#include "base/cstring.h"
#include "base/debug.h"
#include "target/proc.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <sys/syscall.h>

const char *process_describe(struct arena *arena, pid_t pid)
{
    struct slice name = slice_trim(proc_read(arena, pid, "comm"));
    return name.size ? arena_format(arena, "process %d (%.*s)", pid, SLICE_ARGUMENTS(name))
                     : arena_format(arena, "process %d", pid);
}

/* Returns whether this process has that end too. */
static bool find_peers(struct descriptors *descriptors, const char *link, enum pipe_end end,
                       number_list *peers)
{
    bool here = false;
    number_list holders = open_ends_find(&descriptors->ends, link, end);
    vector_for_each (pid, &holders) {
        here |= *pid == descriptors->pid;
        if (*pid != descriptors->pid)
            vector_append(&descriptors->arena, peers, *pid);
    }
    return here;
}

/* Having the far end open is not using it, so even its only holder is an inferred owner. */
static const char *describe_pipe(struct descriptors *descriptors, int descriptor, const char *link,
                                 uint64_t inode, struct description *description)
{
    struct arena *arena = &descriptors->arena;
    struct lock *wait = &description->wait;
    const char *pipe = arena_format(arena, "pipe %" PRIu64, inode);
    wait->class = WAIT_PIPE;
    wait->key = arena_format(arena, "pipe:%" PRIu64, inode);
    if (!descriptors->find_peers)
        return pipe;

    bool reading = pipe_end_of(descriptors->id, descriptor) == END_READING;
    const number_list *peers = &description->peers;
    bool here =
        find_peers(descriptors, link, reading ? END_WRITING : END_READING, &description->peers);
    if (peers->count == 0) {
        description->external = !here;
        wait->owner_state = here ? OWNER_THIS_PROCESS : OWNER_UNKNOWN;
        return here ? arena_format(arena, "%s, whose other end only this process has", pipe) : pipe;
    }
    description->external = false;
    if (peers->count > 1) {
        wait->owner_state = OWNER_OTHER_PROCESS;
        return arena_format(arena, "%s, whose other end %zu processes have", pipe, peers->count);
    }
    debug("owner", "process %d is taken to serve %s: no other has the far end", peers->items[0],
          pipe);
    lock_set_other_process(wait, peers->items[0]);
    wait->basis = BASIS_INFERRED;
    return arena_format(arena, "%s, whose other end %s has", pipe,
                        process_describe(arena, peers->items[0]));
}

const char *descriptor_wait_on_us(struct descriptors *descriptors, pid_t other)
{
    struct arena *arena = &descriptors->arena;
    struct proc_call call;
    if (!descriptors->find_peers || !proc_read_call(other, &call))
        return NULL;
    bool writing = call.number == SYS_write || call.number == SYS_writev;
    const char *link = proc_link(arena, other, "fd/%d", (int)call.arguments[0]);
    number_list others = {0};
    if ((!writing && call.number != SYS_read) || !string_starts_with(link, "pipe:") ||
        !find_peers(descriptors, link, writing ? END_READING : END_WRITING, &others))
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
    return socket_address_text(arena, digits.size > WORD_DIGITS ? AF_INET6 : AF_INET, words,
                               (unsigned)number);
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
    /* TCP's come last: even when they are empty, the kernel takes milliseconds over each. */
    static const char *const tables[][2] = {
        {"unix", "Unix"}, {"udp", "UDP"}, {"udp6", "UDP"}, {"tcp", "TCP"}, {"tcp6", "TCP"},
    };
    while (!map_find(&descriptors->sockets, inode) && descriptors->tables_read < COUNT_OF(tables)) {
        const char *const *table = tables[descriptors->tables_read++];
        read_socket_table(descriptors, table[0], table[1]);
    }
    const struct map_entry *entry = map_find(&descriptors->sockets, inode);
    return entry ? entry->pointer : arena_format(&descriptors->arena, "socket %" PRIu64, inode);
}

static void find_socket_peers(struct descriptors *descriptors, uint64_t inode,
                              struct description *description)
{
    if (descriptors->socket_table.by_inode.count == 0)
        descriptors->socket_table = socket_table_read(descriptors->id);
    const struct socket_state *socket = socket_table_find(&descriptors->socket_table, inode);
    if (!socket || !socket->peer_inode)
        return;
    const char *link =
        arena_format(&descriptors->arena, "socket:[%" PRIu64 "]", socket->peer_inode);
    bool here = find_peers(descriptors, link, END_EITHER, &description->peers);
    description->external = !here && description->peers.count == 0;
}

static const char *describe(struct descriptors *descriptors, int descriptor,
                            struct description *description)
{
    struct lock *wait = &description->wait;
    struct arena *arena = &descriptors->arena;
    const char *link =
        descriptors->id ? proc_link(arena, descriptors->id, "fd/%d", descriptor) : NULL;
    struct slice rest = slice_of(link);
    uint64_t inode;
    if (!link)
        return arena_format(arena, "descriptor %d", descriptor);
    if (slice_skip(&rest, "pipe:[") && slice_take_decimal(&rest, &inode))
        return describe_pipe(descriptors, descriptor, link, inode, description);
    if (slice_skip(&rest, "socket:[") && slice_take_decimal(&rest, &inode)) {
        wait->class = WAIT_SOCKET;
        wait->key = arena_format(arena, "socket:%" PRIu64, inode);
        if (descriptors->find_peers)
            find_socket_peers(descriptors, inode, description);
        return describe_socket(descriptors, inode);
    }
    if (slice_skip(&rest, "anon_inode:")) {
        slice_skip(&rest, "[");
        description->external = !slice_starts_with(rest, "eventfd");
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
        description->external = true;
        description->text = describe(descriptors, descriptor, description);
        entry->pointer = description;
    }
    return entry->pointer;
}

void descriptors_free(struct descriptors *descriptors)
{
    map_free(&descriptors->descriptions);
    map_free(&descriptors->sockets);
    socket_table_free(&descriptors->socket_table);
    open_ends_free(&descriptors->ends);
    arena_free(&descriptors->arena);
}
