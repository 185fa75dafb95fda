/* Allocates on two threads and in a child, and prints the most address space that it had, in KiB.
 * With an argument it also takes a checkpoint, while the other thread waits. */
#include <fcntl.h>
#include <heapsake.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>

#include "../scan/cases.h"
#include "expect.h"

static sem_t ready, done;
static void *held;

static void *work(void *unused)
{
    churn(50000, 10);
    sem_post(&ready);
    await(&done);
    return unused;
}

static long peak_address_space(void)
{
    static char status[8192];
    EXPECT(read(open("/proc/self/status", O_RDONLY), status, sizeof status - 1) > 0);
    return strtol(strstr(status, "VmPeak:") + strlen("VmPeak:"), NULL, 10);
}

int main(int argc, char **argv)
{
    (void)argv;
    /* A second arena would reserve far more than the shim does. */
    mallopt(M_ARENA_MAX, 1);
    heapsake_phase_begin("work");
    pthread_t thread = start_thread(work, NULL);
    churn(50000, 10);
    await(&ready);
    put_marker(held = malloc(100));
    if (argc > 1) {
        watch_marker();
        heapsake_checkpoint("now");
    }
    sem_post(&done);
    pthread_join(thread, NULL);
    heapsake_phase_end();

    pid_t child = fork();
    if (!child) {
        churn(10, 10);
        _exit(0);
    }
    expect_exit(child, 0);
    SAY("%ld\n", peak_address_space());
    return 0;
}
