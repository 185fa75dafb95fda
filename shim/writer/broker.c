#include "writer/broker.h"

#include <poll.h>
#include <string.h>

#include "base/clock.h"
#include "base/host.h"

/* A server in production is better off untraced than stalled. */
#define TIMEOUT ((host.attached ? 2 : 10) * SECONDS)
#define RETRY (20 * MILLISECONDS)

static long connect_to_broker(int fd)
{
    struct sockaddr_un address;
    socklen_t size = broker_address(&host.broker, &address);
    return SYS(SYS_connect, fd, &address, size);
}

static int open_socket(void)
{
    if (!*host.broker.name)
        return -ENOTCONN;
    int fd = (int)SYS(SYS_socket, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    /* It gets an address only once it is connected, so that nobody else can send to it. */
    long result = fd < 0 ? fd
                         : connect_to_broker(fd)
                               ?: SYS(SYS_bind, fd, &(sa_family_t){AF_UNIX}, sizeof(sa_family_t));
    if (result < 0 && fd >= 0)
        SYS(SYS_close, fd);
    return result < 0 ? (int)result : fd;
}

static int receive(int fd, struct broker_request *request)
{
    struct broker_reply reply = {0};
    union broker_descriptor rights = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&reply, sizeof reply},
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = sizeof rights};
    long size = SYS(SYS_recvmsg, fd, &message, MSG_CMSG_CLOEXEC);
    if (size < 0)
        return (int)size;
    int file = reply.error > 0 ? -reply.error : -EMFILE;
    if (rights.header.cmsg_type == SCM_RIGHTS && rights.header.cmsg_len >= CMSG_LEN(sizeof file))
        memcpy(&file, CMSG_DATA(&rights.header), sizeof file);
    if (file >= 0 && memcmp(reply.secret, host.broker.secret, sizeof reply.secret) != 0) {
        SYS(SYS_close, file);
        return -ECONNREFUSED;
    }
    request->pid = file >= 0 ? reply.pid : request->pid;
    return file;
}

int broker_open(struct broker_request *request)
{
    int fd = open_socket();
    if (fd < 0)
        return fd;
    long result = -EAGAIN;
    bool sent = false;
    for (uint64_t start = clock_time(); result == -EAGAIN;) {
        sent = sent || SYS(SYS_sendto, fd, request, sizeof *request, MSG_NOSIGNAL, NULL, 0) > 0;
        SYS(SYS_ppoll, (&(struct pollfd){fd, POLLIN, 0}), 1, (&(struct timespec){0, RETRY}), NULL);
        result = receive(fd, request);
        /* Nothing else tells a datagram's sender that its receiver has ended. */
        if (result == -EAGAIN)
            result = connect_to_broker(fd) ?: clock_time() - start < TIMEOUT ? -EAGAIN : -ETIMEDOUT;
    }
    SYS(SYS_close, fd);
    return (int)result;
}

bool broker_is_running(void)
{
    int fd = open_socket();
    if (fd >= 0)
        SYS(SYS_close, fd);
    return fd >= 0;
}
