/* usage: edges phases|readings|threads COUNT
 * Repeats one short step, and prints the nanoseconds that each took. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "heapsake.h"

static void phase(void)
{
    heapsake_phase_begin("step");
    heapsake_phase_end();
}

/* What a phase would cost if both of its edges asked the kernel for the RSS and the CPU time. */
static void readings(void)
{
    for (int edge = 0; edge < 2; edge++) {
        char text[64];
        struct timespec cpu;
        int fd = open("/proc/thread-self/statm", O_RDONLY);
        if (fd < 0 || read(fd, text, sizeof text) <= 0 || close(fd) ||
            clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu))
            abort();
    }
}

static void *work(void *argument)
{
    void *volatile block = malloc(64);
    free(block);
    return argument;
}

static void thread(void)
{
    pthread_t handle;
    if (pthread_create(&handle, NULL, work, NULL) || pthread_join(handle, NULL))
        abort();
}

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    void (*step)(void) = strcmp(argv[1], "phases") == 0     ? phase
                         : strcmp(argv[1], "readings") == 0 ? readings
                                                            : thread;
    long count = strtol(argv[2], NULL, 10);
    double start = now_ns();
    for (long i = 0; i < count; i++)
        step();
    printf("%.1f\n", (now_ns() - start) / (double)count);
    return 0;
}
