#include "capture/sockets.h"

#include "base/file.h"
#include "base/hash.h"
#include "target/proc.h"

#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <linux/unix_diag.h>

enum { REPLY_SIZE = 32 * KIB, SOCKET_LIMIT = 1 << 20 };
/* The kernel's states of a socket. */
enum { STATE_ESTABLISHED = 1, STATE_SYN_SENT = 2, STATE_CLOSE_WAIT = 8, STATE_LISTEN = 10 };

struct tcp_socket {
    struct inet_diag_msg head;
    struct tcp_info info;
};

struct reading {
    struct socket_table *table;
    VECTOR(struct tcp_socket) tcp;
    struct map listeners; /* by port */
    struct map ends;      /* by hash_ends(), to an index into `tcp` */
};

static void reading_free(struct reading *reading)
{
    vector_free(&reading->tcp);
    map_free(&reading->listeners);
    map_free(&reading->ends);
}

const char *socket_address_text(struct arena *arena, int family, const void *address, unsigned port)
{
    char text[INET6_ADDRSTRLEN] = "";
    inet_ntop(family, address, text, sizeof text);
    return arena_format(arena, family == AF_INET6 ? "[%s]:%u" : "%s:%u", text, port);
}

/* Copies the message's head, and as much of one attribute after it as there is room for. */
static void read_message(const struct nlmsghdr *message, void *head, size_t head_size,
                         unsigned type, void *value, size_t value_size)
{
    memcpy(head, NLMSG_DATA(message), MIN(head_size, NLMSG_PAYLOAD(message, 0)));
    const struct rtattr *attribute = (const void *)((char *)NLMSG_DATA(message) + head_size);
    for (long left = (long)message->nlmsg_len - (long)NLMSG_LENGTH(head_size);
         RTA_OK(attribute, left); attribute = RTA_NEXT(attribute, left))
        if (attribute->rta_type == type)
            memcpy(value, RTA_DATA(attribute), MIN(value_size, RTA_PAYLOAD(attribute)));
}

static struct socket_state *add_socket(struct socket_table *table, uint64_t inode)
{
    struct socket_state *state = arena_new(&table->arena, struct socket_state);
    state->inode = inode;
    map_insert(&table->by_inode, inode, NULL)->pointer = state;
    return state;
}

static void take_unix(struct reading *reading, const struct nlmsghdr *message)
{
    struct unix_diag_msg head = {0};
    uint32_t peer = 0;
    read_message(message, &head, sizeof head, UNIX_DIAG_PEER, &peer, sizeof peer);
    struct socket_state *state = add_socket(reading->table, head.udiag_ino);
    state->peer_inode = peer;
    state->listening = head.udiag_state == STATE_LISTEN;
}

/* An IPv4 client of an IPv6 server is known to it by an address that ends with the same word. */
static uint64_t hash_ends(const struct inet_diag_msg *head, bool from_far_end)
{
    const struct inet_diag_sockid *id = &head->id;
    size_t last = head->idiag_family == AF_INET6 ? COUNT_OF(id->idiag_src) - 1 : 0;
    uint64_t near = hash_number(hash_number(HASH_START, id->idiag_src[last]), id->idiag_sport);
    uint64_t far = hash_number(hash_number(HASH_START, id->idiag_dst[last]), id->idiag_dport);
    return from_far_end ? hash_number(far, near) : hash_number(near, far);
}

static void take_tcp(struct reading *reading, const struct nlmsghdr *message)
{
    struct tcp_socket *tcp = vector_push(NULL, &reading->tcp);
    read_message(message, &tcp->head, sizeof tcp->head, INET_DIAG_INFO, &tcp->info,
                 sizeof tcp->info);
    if (tcp->head.idiag_state == STATE_LISTEN)
        map_insert(&reading->listeners, tcp->head.id.idiag_sport, NULL);
    else
        map_insert(&reading->ends, hash_ends(&tcp->head, false), NULL)->index =
            reading->tcp.count - 1;
}

static void ask(int kernel, const void *request, size_t size, struct reading *reading,
                void (*take)(struct reading *, const struct nlmsghdr *))
{
    struct nlmsghdr header = {NLMSG_LENGTH(size), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP};
    struct iovec parts[] = {{&header, sizeof header}, {(void *)request, size}};
    if (sendmsg(kernel, &(struct msghdr){.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)}, 0) < 0)
        return;
    struct nlmsghdr reply[REPLY_SIZE / sizeof(struct nlmsghdr)];
    size_t count = 0;
    for (ssize_t left; (left = recv(kernel, reply, sizeof reply, 0)) > 0;) {
        for (struct nlmsghdr *message = reply; NLMSG_OK(message, left);
             message = NLMSG_NEXT(message, left)) {
            if (message->nlmsg_type != SOCK_DIAG_BY_FAMILY)
                return;
            if (count++ < SOCKET_LIMIT)
                take(reading, message);
        }
    }
}

/* The kernel's clock ticks too slowly to order a quick exchange, so a tie counts as answered. */
static bool is_answer_due(const struct tcp_socket *tcp, bool inbound)
{
    const struct tcp_info *info = &tcp->info;
    if (inbound)
        return tcp->head.idiag_state != STATE_LISTEN && info->tcpi_data_segs_in > 0 &&
               (info->tcpi_data_segs_out == 0 ||
                info->tcpi_last_data_recv < info->tcpi_last_data_sent);
    return tcp->head.idiag_state != STATE_CLOSE_WAIT &&
           (info->tcpi_data_segs_in == 0 || info->tcpi_last_data_sent < info->tcpi_last_data_recv);
}

static void add_tcp(struct reading *reading, const struct tcp_socket *tcp)
{
    const struct inet_diag_msg *head = &tcp->head;
    struct socket_state *state = add_socket(reading->table, head->idiag_inode);
    state->tcp = true;
    if (head->idiag_state == STATE_LISTEN) {
        state->listening = true;
        state->backlog = head->idiag_rqueue;
        return;
    }
    const struct map_entry *far = map_find(&reading->ends, hash_ends(head, true));
    state->local = far;
    state->peer_inode = far ? reading->tcp.items[far->index].head.idiag_inode : 0;
    state->unaccepted = far && !state->peer_inode;
    state->inbound = map_find(&reading->listeners, head->id.idiag_sport);
    state->answer_due = is_answer_due(tcp, state->inbound);
    state->silent_ms = MIN(tcp->info.tcpi_last_data_recv, tcp->info.tcpi_last_data_sent);
    state->bytes = tcp->info.tcpi_bytes_received - head->idiag_rqueue + tcp->info.tcpi_bytes_acked +
                   head->idiag_wqueue;
    state->address = socket_address_text(&reading->table->arena, head->idiag_family,
                                         head->id.idiag_dst, ntohs(head->id.idiag_dport));
}

struct socket_table socket_table_read(pid_t id)
{
    static const uint8_t families[] = {AF_INET, AF_INET6};
    struct socket_table table = {0};
    AUTO(reading_free) struct reading reading = {.table = &table};
    AUTO_CLOSE int kernel =
        proc_open_socket_beside(id, AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    array_for_each (family, families) {
        struct inet_diag_req_v2 request = {
            .sdiag_family = *family,
            .sdiag_protocol = IPPROTO_TCP,
            .idiag_ext = 1 << (INET_DIAG_INFO - 1),
            .idiag_states = 1 << STATE_ESTABLISHED | 1 << STATE_SYN_SENT | 1 << STATE_CLOSE_WAIT |
                            1 << STATE_LISTEN,
        };
        ask(kernel, &request, sizeof request, &reading, take_tcp);
    }
    vector_for_each (tcp, &reading.tcp)
        add_tcp(&reading, tcp);
    struct unix_diag_req request = {
        .sdiag_family = AF_UNIX, .udiag_states = UINT32_MAX, .udiag_show = UDIAG_SHOW_PEER};
    ask(kernel, &request, sizeof request, &reading, take_unix);
    return table;
}

const struct socket_state *socket_table_find(const struct socket_table *table, uint64_t inode)
{
    const struct map_entry *entry = map_find(&table->by_inode, inode);
    return entry ? entry->pointer : NULL;
}

void socket_table_free(struct socket_table *table)
{
    map_free(&table->by_inode);
    arena_free(&table->arena);
}
