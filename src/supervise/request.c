#include "supervise/request.h"

#include "supervise/census.h"
#include "supervise/identity.h"
#include "supervise/system.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#define REFUSAL_MARK "refused: "

enum { BACKLOG = 16, NOBODY = 65534 };
enum { READ_SIZE = 64 * KIB, ANSWER_LIMIT = 1 * GIB };

enum { SOCKET_TYPE = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK };

struct request {
    pid_t pid; /* in the supervisor's namespace */
    uint16_t no_locals, full;
    int64_t observe_ms;
};

struct address {
    struct sockaddr_un name;
    socklen_t size;
};

/* Containers that share a network each have their own PID 1, so the name has the pid namespace. */
static struct address address_of(pid_t supervisor, pid_t inner_pid)
{
    struct stat namespace = {0};
    stat(proc_path(supervisor, "ns/pid").text, &namespace);
    struct address address = {.name.sun_family = AF_UNIX};
    int length = snprintf(address.name.sun_path + 1, sizeof address.name.sun_path - 1,
                          "inquest/1/%ju/%d", (uintmax_t) namespace.st_ino, inner_pid);
    address.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
    return address;
}

static struct ucred peer_of(int connection)
{
    struct ucred peer = {.uid = (uid_t)-1};
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer;
}

int request_listen(void)
{
    struct address address = address_of(getpid(), getpid());
    AUTO_CLOSE int listener = socket(AF_UNIX, SOCKET_TYPE, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address.name, address.size) < 0 ||
        listen(listener, BACKLOG) < 0)
        return -1;
    return TAKE_FD(listener);
}

static bool may_ask(uid_t uid)
{
    return uid == 0 || (uid == geteuid() && (uid != NOBODY || identity_sees_all_users()));
}

int request_accept(int listener)
{
    AUTO_CLOSE int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (client < 0 || may_ask(peer_of(client).uid))
        return TAKE_FD(client);
    request_refuse(client, "its supervisor answers only its own user and root");
    return -1;
}

bool request_receive(int client, struct trigger *trigger)
{
    struct request request;
    if (recv(client, &request, sizeof request, 0) != sizeof request)
        return false;
    *trigger = trigger_of(TRIGGER_REQUEST, request.pid);
    trigger->detail = (struct detail){request.no_locals, request.full, request.observe_ms};
    trigger->client = client;
    return true;
}

void request_refuse(int client, const char *reason)
{
    AUTO_BUFFER struct buffer refusal = {0};
    buffer_format(&refusal, REFUSAL_MARK "%s", reason);
    send(client, refusal.data, refusal.size, MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* An abstract name belongs to a network namespace. Anyone there can take it, so the peer is
 * checked. */
static int connect_to(const struct proc_status *supervisor)
{
    if (supervisor->levels == 0)
        return -1;
    pid_t pid = supervisor->process;
    struct address address = address_of(pid, supervisor->ids[supervisor->levels - 1]);
    AUTO_CLOSE int connection = proc_open_socket_beside(pid, AF_UNIX, SOCKET_TYPE, 0);
    if (connect(connection, (struct sockaddr *)&address.name, address.size) < 0 ||
        peer_of(connection).pid != pid)
        return -1;
    return TAKE_FD(connection);
}

int request_send(pid_t tracer, pid_t pid, struct detail detail)
{
    /* A stopped supervisor would get the request, and never answer. */
    struct proc_status supervisor, target;
    if (!proc_read_status(tracer, &supervisor) || !proc_read_status(pid, &target) ||
        supervisor.state == 'T')
        return -1;
    int connection = connect_to(&supervisor);
    if (connection >= 0) {
        struct request request = {target.ids[supervisor.levels - 1], detail.no_locals, detail.full,
                                  detail.observe_ms};
        /* This fails if the supervisor has refused already, and the answer then says so. */
        send(connection, &request, sizeof request, MSG_NOSIGNAL);
    }
    return connection;
}

bool request_read_answer(int connection, struct buffer *answer, struct error *error)
{
    for (ssize_t size = 1; size > 0 && answer->size < ANSWER_LIMIT;) {
        socket_await_input(connection, -1);
        size = recv(connection, buffer_reserve(answer, READ_SIZE), READ_SIZE, 0);
        buffer_commit(answer, (size_t)MAX(size, 0));
    }
    struct slice text = buffer_slice(answer);
    if (slice_skip(&text, REFUSAL_MARK))
        return error_set(error, "%.*s", SLICE_ARGUMENTS(text));
    return text.size > 0 || error_set(error, "its supervisor gave no answer");
}
