/* usage: dropper JAIL [truncate | scribble | version | wait | exec PROGRAM]
 * Run as root. Its child enters JAIL and becomes nobody, as a server's worker does, then allocates
 * more than a few chunks can record, and so does that child's own child. */
#include <grp.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "expect.h"
#include "format/broker.h"
#include "format/spool.h"

enum {
    BLOCKS = 300000,
    NOBODY = 65534,
    MAPPINGS_MAX = 64
};

static FILE *maps;

static void work(void)
{
    for (int i = 0; i < BLOCKS; i++)
        free(malloc(40));
}

/* The mappings of its own spool file. The control page is the first. */
static size_t find_spool(char *starts[MAPPINGS_MAX], size_t sizes[MAPPINGS_MAX])
{
    size_t count = 1;
    char line[1024], *rest;
    rewind(maps);
    while (fgets(line, sizeof line, maps) && count < MAPPINGS_MAX) {
        if (!strstr(line, SPOOL_SUFFIX "\n"))
            continue;
        char *start = (char *)strtoul(line, &rest, 16);
        size_t index = *(uint64_t *)start == SPOOL_MAGIC ? 0 : count++;
        starts[index] = start;
        sizes[index] = (char *)strtoul(rest + 1, NULL, 16) - start;
    }
    return count;
}

/* Asks for a file, as the shim does. */
static int ask_broker(struct broker_request request)
{
    struct sockaddr_un address;
    const void *ticket = getenv(VARIABLE_RECORDER);
    EXPECT(ticket);
    socklen_t size = broker_address(ticket, &address);
    union broker_descriptor rights;
    struct msghdr message = {.msg_control = &rights, .msg_controllen = sizeof rights};
    int fd = socket(AF_UNIX, SOCK_DGRAM, 0), file;
    EXPECT(bind(fd, (void *)&address, sizeof address.sun_family) == 0);
    EXPECT(sendto(fd, &request, sizeof request, 0, (void *)&address, size) > 0);
    EXPECT(recvmsg(fd, &message, 0) >= 0 && message.msg_controllen);
    memcpy(&file, CMSG_DATA(&rights.header), sizeof file);
    return file;
}

/* It ends by a bare system call, since its own shim could not go on. */
static void spoil(const char *how)
{
    char *starts[MAPPINGS_MAX] = {0};
    size_t sizes[MAPPINGS_MAX], count = find_spool(starts, sizes);
    EXPECT(starts[0]);
    usleep(50000);
    const struct spool_control *control = (void *)starts[0];
    struct broker_request own = {BROKER_OWN_FILE, getpid(), control->facts.start_stamp,
                                 control->broker_key};
    if (!strcmp(how, "truncate"))
        EXPECT(ftruncate(ask_broker(own), 0) == 0);
    if (!strcmp(how, "version")) { /* in a new file, since the version is read only once */
        struct spool_control newer = {.magic = SPOOL_MAGIC, .version = 99};
        int file = ask_broker((struct broker_request){BROKER_NEW_FILE, .start_stamp = 1});
        EXPECT(ftruncate(file, 1 << 16) == 0 && write(file, &newer, sizeof newer) > 0);
    }
    uint32_t random = 1;
    for (long i = 0; !strcmp(how, "scribble") && i < 20000000; i++) {
        random = random * 1664525 + 1013904223;
        volatile uint32_t *words = (uint32_t *)starts[(random >> 8) % count];
        /* Headers change back and forth, so that a check and a use can see different values. */
        size_t index = 1 + (random >> 16) % 40;
        uint32_t old = words[index];
        words[index] = random >> (random >> 27);
        words[index] = i % 100000 ? old : words[index];
    }
    usleep(50000);
    syscall(SYS_exit_group, 0);
}

static void be_worker(char **argv)
{
    maps = fopen("/proc/self/maps", "re");
    EXPECT(maps && chroot(argv[1]) == 0 && chdir("/") == 0);
    EXPECT(setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    if (argv[2] && !strcmp(argv[2], "wait")) {
        SAY("%d\n", getpid());
        await_test();
    }
    work();
    if (argv[2] && !strcmp(argv[2], "exec"))
        EXPECT(execl(argv[3], argv[3], NULL) == 0);
    if (argv[2] && strcmp(argv[2], "wait") != 0)
        spoil(argv[2]);
    pid_t child = fork();
    if (child)
        expect_exit(child, 0);
    else
        work();
}

int main(int argc, char **argv)
{
    pid_t worker = argc > 1 ? fork() : -1;
    if (!worker) {
        be_worker(argv);
        return 0;
    }
    if (argc > 1)
        expect_exit(worker, 0);
    work();
    return 0;
}
