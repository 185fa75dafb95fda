#include "record/broker.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/proc.h"
#include "trace/spool_file.h"

enum {
    GENERATIONS_MAX = 1024
};

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
}

/* A socket stays in the network namespace that it was made in. There may be no way back from
 * another user's, so a child goes there, which shares our descriptors and replaces `fd`. */
static int move_socket(int fd, pid_t pid)
{
    AUTO_FREE char *network_path = format_string("/proc/%d/ns/net", pid);
    AUTO_FREE char *users_path = format_string("/proc/%d/ns/user", pid);
    int network = open(network_path, O_RDONLY | O_CLOEXEC);
    int users = open(users_path, O_RDONLY | O_CLOEXEC);
    pid_t child = (pid_t)syscall(SYS_clone, CLONE_FILES, 0, 0, 0, 0);
    if (child == 0) {
        bool entered = setns(network, CLONE_NEWNET) == 0 ||
                       (setns(users, CLONE_NEWUSER) == 0 && setns(network, CLONE_NEWNET) == 0);
        int made = entered ? new_socket() : -1;
        syscall(SYS_exit, made < 0 || dup3(made, fd, O_CLOEXEC) < 0 || close(made) != 0);
    }
    int status = -1;
    if (child > 0)
        waitpid(child, &status, __WCLONE);
    close(network);
    close(users);
    return status ? EPERM : 0;
}

static int draw_ticket(struct broker_ticket *ticket)
{
    unsigned char *bytes = (unsigned char *)ticket;
    if (getrandom(bytes, sizeof *ticket, 0) != sizeof *ticket)
        return errno;
    for (size_t i = 0; i < sizeof *ticket; i++)
        bytes[i] = "0123456789abcdef"[bytes[i] % 16];
    return 0;
}

int broker_open(struct broker *broker, pid_t attached)
{
    *broker = (struct broker){.attached = attached, .socket = new_socket(), .folder = -1};
    int error = broker->socket < 0 ? errno : draw_ticket(&broker->ticket);
    if (!error && attached && !proc_shares_namespace(attached, "net"))
        error = move_socket(broker->socket, attached);
    struct sockaddr_un address;
    socklen_t size = broker_address(&broker->ticket, &address);
    if (!error && (setsockopt(broker->socket, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) ||
                   bind(broker->socket, (struct sockaddr *)&address, size)))
        error = errno;
    if (error)
        broker_close(broker);
    return error;
}

char *broker_variable(const struct broker *broker)
{
    return broker->socket < 0 ? format_string(VARIABLE_RECORDER "=1")
                              : format_string(VARIABLE_RECORDER "=%.*s", (int)sizeof broker->ticket,
                                              (const char *)&broker->ticket);
}

/* `record` adopts orphans, so every process of its run is a descendant. */
static bool is_of_the_run(const struct broker *broker, pid_t pid)
{
    if (broker->attached)
        return pid == broker->attached;
    for (int i = 0; pid && pid != getpid() && i < GENERATIONS_MAX; i++)
        pid = (pid_t)proc_status_number(pid, pid, "PPid", 10);
    return pid == getpid();
}

static int open_in_spool(const struct broker *broker, const char *name, int flags)
{
    int fd = openat(broker->folder, name, flags | O_RDWR | O_CLOEXEC | O_NOFOLLOW, 0600);
    return fd < 0 ? -errno : fd;
}

/* Whoever has the page's descriptor can truncate it, which would kill the processes that map it. So
 * in a run of several, one that did not inherit the mapping does without. */
static int open_shared_page(const struct broker *broker)
{
    if (broker->attached)
        return open_in_spool(broker, SPOOL_SHARED_NAME, O_CREAT);
    struct spool_shared *shared = spool_map_shared(broker->folder);
    if (shared) {
        shared->has_outsider = true;
        shared->solo = 0;
    }
    spool_unmap_page(shared);
    return -EACCES;
}

static int open_own_file(const struct broker *broker, const char *name, uint64_t key)
{
    int fd = open_in_spool(broker, name, 0);
    uint64_t own = 0;
    if (fd >= 0 && pread(fd, &own, sizeof own, offsetof(struct spool_control, broker_key)) > 0 &&
        key && own == key)
        return fd;
    if (fd >= 0)
        close(fd);
    return -EACCES;
}

/* Returns a descriptor or a negative errno. */
static int answer(const struct broker *broker, struct broker_request *request, pid_t sender)
{
    if (request->need != BROKER_OWN_FILE && !is_of_the_run(broker, sender))
        return -EACCES;
    if (request->need == BROKER_SHARED_PAGE)
        return open_shared_page(broker);
    /* This is the sender's pid in our namespace, by which it can be watched and signalled. */
    request->pid = request->need == BROKER_NEW_FILE ? (uint32_t)sender : request->pid;
    AUTO_FREE char *name =
        format_string("%" PRIu32 "-%" PRIx64 SPOOL_SUFFIX, request->pid, request->start_stamp);
    return request->need == BROKER_NEW_FILE ? open_in_spool(broker, name, O_CREAT | O_EXCL)
                                            : open_own_file(broker, name, request->key);
}

static void reply(const struct broker *broker, struct msghdr message, int file, uint32_t pid)
{
    struct broker_reply body = {.error = file < 0 ? -file : 0, .pid = pid};
    union broker_descriptor rights = {{CMSG_LEN(sizeof file), SOL_SOCKET, SCM_RIGHTS}};
    memcpy(CMSG_DATA(&rights.header), &file, sizeof file);
    /* A refusal may be going to a stranger. */
    if (file >= 0)
        memcpy(body.secret, broker->ticket.secret, sizeof body.secret);
    message.msg_iov = &(struct iovec){&body, sizeof body};
    message.msg_control = file < 0 ? NULL : &rights;
    message.msg_controllen = file < 0 ? 0 : sizeof rights;
    sendmsg(broker->socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void serve_one(struct broker *broker)
{
    struct broker_request request;
    struct sockaddr_un address;
    /* It has no room for descriptors, so the kernel drops any that were sent. */
    union {
        struct cmsghdr header;
        char room[CMSG_LEN(sizeof(struct ucred))];
    } credentials = {0};
    struct msghdr message = {&address, sizeof address, &(struct iovec){&request, sizeof request},
                             1,        &credentials,   .msg_controllen = sizeof credentials.room};
    if (recvmsg(broker->socket, &message, MSG_CMSG_CLOEXEC) != sizeof request ||
        credentials.header.cmsg_type != SCM_CREDENTIALS || request.need > BROKER_SHARED_PAGE)
        return;
    struct ucred sender;
    memcpy(&sender, CMSG_DATA(&credentials.header), sizeof sender);
    int file = answer(broker, &request, sender.pid);
    broker->has_served |= file >= 0;
    reply(broker, message, file, request.pid);
    if (file >= 0)
        close(file);
}

static void *serve(void *context)
{
    struct broker *broker = context;
    while (!broker->stopping)
        serve_one(broker);
    return NULL;
}

void broker_start(struct broker *broker, const char *spool)
{
    if (broker->socket < 0)
        return;
    broker->folder = open(spool, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    broker->started = pthread_create(&broker->thread, NULL, serve, broker) == 0;
    if (!broker->started)
        broker_close(broker);
}

void broker_close(struct broker *broker)
{
    if (broker->started) {
        broker->stopping = true;
        /* A short request wakes the thread. Under gVisor, shutdown would not. */
        struct sockaddr_un address;
        socklen_t size = broker_address(&broker->ticket, &address);
        sendto(broker->socket, "", 1, MSG_DONTWAIT, (struct sockaddr *)&address, size);
        pthread_join(broker->thread, NULL);
    }
    if (broker->socket >= 0)
        close(broker->socket);
    if (broker->folder >= 0)
        close(broker->folder);
    broker->started = false;
    broker->socket = broker->folder = -1;
}
