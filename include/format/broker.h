/* The broker is a socket at which `record` and `attach` open spool files for a process that cannot
 * do so itself, as after setuid or chroot. A request is one datagram. Its reply brings the
 * descriptor of one regular file, and never of the folder, which would lead out of a chroot. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

/* VARIABLE_RECORDER is this, as random hexadecimal digits. Any user can list the names of sockets,
 * and take one over when it is closed. So a descriptor must come with the secret, which is not
 * listed. */
struct broker_ticket {
    char name[16], secret[32];
};

enum broker_need {
    BROKER_NEW_FILE,
    BROKER_OWN_FILE,
    BROKER_SHARED_PAGE,
};

struct broker_request {
    uint32_t need;
    /* These two name an image's file. The pid of a new one is the broker's to choose. */
    uint32_t pid;
    uint64_t start_stamp;
    uint64_t key; /* from the control page, to show that the file is the sender's own */
};

struct broker_reply {
    char secret[sizeof((struct broker_ticket *)0)->secret];
    int32_t error; /* an errno, or 0 if a descriptor comes along */
    uint32_t pid;  /* in the file's name */
};

union broker_descriptor {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

/* An abstract address, which is in no file system. Returns its size. */
static inline socklen_t broker_address(const struct broker_ticket *ticket,
                                       struct sockaddr_un *address)
{
    static const char prefix[] = "\0heapsake-";
    address->sun_family = AF_UNIX;
    __builtin_memcpy(address->sun_path, prefix, sizeof prefix - 1);
    __builtin_memcpy(address->sun_path + sizeof prefix - 1, ticket->name, sizeof ticket->name);
    return offsetof(struct sockaddr_un, sun_path) + sizeof prefix - 1 + sizeof ticket->name;
}
