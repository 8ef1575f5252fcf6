#include "capture/progress/traffic.h"

#include "base/hash.h"
#include "target/proc.h"

#include <inttypes.h>

enum { UNANSWERED_LIMIT = 1024, GLANCE_LIMIT = 256 };

static address_list list_sockets(struct arena *arena, pid_t id, size_t most_descriptors)
{
    address_list inodes = {0};
    number_list descriptors = proc_list(arena, "/proc/%d/fd", id);
    descriptors.count = MIN(descriptors.count, most_descriptors);
    vector_for_each (descriptor, &descriptors) {
        struct slice link = slice_of(proc_link(arena, id, "fd/%d", *descriptor));
        uint64_t inode;
        if (slice_skip(&link, "socket:[") && slice_take_decimal(&link, &inode))
            vector_append(arena, &inodes, inode);
    }
    return inodes;
}

uint64_t traffic_hash_sockets(pid_t id)
{
    AUTO_ARENA struct arena scratch = {0};
    address_list inodes = list_sockets(&scratch, id, GLANCE_LIMIT);
    return hash_bytes(HASH_START, inodes.items, inodes.count * sizeof *inodes.items);
}

struct traffic traffic_read(pid_t id)
{
    AUTO_ARENA struct arena scratch = {0};
    address_list inodes = list_sockets(&scratch, id, SIZE_MAX);
    struct traffic traffic = {0};
    if (inodes.count > 0)
        traffic.table = socket_table_read(id);
    vector_for_each (inode, &inodes) {
        const struct socket_state *socket = socket_table_find(&traffic.table, *inode);
        if (socket)
            vector_append(&traffic.table.arena, &traffic.own, socket);
    }
    return traffic;
}

void traffic_free(struct traffic *traffic)
{
    socket_table_free(&traffic->table);
}

static void record_unanswered(const struct socket_state *socket, struct report *report)
{
    if (report->progress.unanswered.count == UNANSWERED_LIMIT)
        return;
    *vector_push(&report->arena, &report->progress.unanswered) = (struct connection){
        .key = arena_format(&report->arena, "socket:%" PRIu64, socket->inode),
        .address = arena_string(&report->arena, socket->address),
        .inbound = socket->inbound,
        .unaccepted = socket->unaccepted,
        .local = socket->local,
        .silent_ms = socket->silent_ms,
    };
}

void traffic_record(const struct traffic *before, const struct traffic *after,
                    struct report *report)
{
    struct progress *progress = &report->progress;
    progress->turnover |= before->own.count != after->own.count;
    vector_for_each (each, &after->own) {
        const struct socket_state *socket = *each;
        const struct socket_state *earlier = socket_table_find(&before->table, socket->inode);
        progress->listening |= socket->listening;
        if (!earlier) {
            progress->turnover = true;
            continue;
        }
        progress->socket_bytes += MAX((int64_t)(socket->bytes - earlier->bytes), 0);
        progress->backlog += MIN(socket->backlog, earlier->backlog);
        if (socket->answer_due && socket->bytes == earlier->bytes)
            record_unanswered(socket, report);
    }
}
