/* To preload into a server that would listen on every address, as debuginfod does. */
#include <netinet/in.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int bind(int socket, __CONST_SOCKADDR_ARG given, socklen_t size)
{
    union {
        struct sockaddr_storage any;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    } address;
    memcpy(&address, given.__sockaddr__, size);
    if (address.any.ss_family == AF_INET)
        address.four.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (address.any.ss_family == AF_INET6) /* 127.0.0.1, as IPv6 writes it */
        address.six.sin6_addr = (struct in6_addr){{{[10] = 0xff, 0xff, 127, 0, 0, 1}}};
    return (int)syscall(SYS_bind, socket, &address, size);
}
