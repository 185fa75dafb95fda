/* usage: timeline_shapes spike|phases|family|ring|rest|long
 * Runs whose figures are easily shown wrong on a timeline, or under a filter. */
#include <heapsake.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

void *volatile sink;

/* A thread that allocates this fast stops reading the clock, so its next events share one time. */
static APART void hurry(void)
{
    for (int i = 0; i < 200; i++)
        free(sink = malloc(1));
}

static APART void keep(int blocks, size_t size)
{
    while (blocks--)
        sink = malloc(size);
}

static APART void spike(size_t size)
{
    hurry();
    free(sink = malloc(size));
    hurry();
}

static APART void higher_spike(void)
{
    free(sink = malloc(80000000));
}

/* The first spike is not the peak, so nothing but its moment leads to it. */
static void spikes(void)
{
    keep(1, 1 << 20);
    usleep(150000);
    spike(50000000);
    usleep(150000);
    higher_spike();
    usleep(50000);
}

static void phase(const char *name, int blocks)
{
    heapsake_phase_begin(name);
    keep(blocks, 1000);
    usleep(20000);
    heapsake_phase_end();
}

static void phases(void)
{
    hurry();
    phase("before", 5);
    phase("own", 7);
    keep(3, 1000);
    phase("GET /api", 2);
    phase("GET /api/users", 11);
    heapsake_owner_push(
        "an owner whose name is far too long for the legend, and for the column of a "
        "table too, however wide the window is made");
    for (int depth = 1; depth <= 8; depth++) {
        char name[16];
        snprintf(name, sizeof name, "level/%d", depth);
        heapsake_phase_begin(name);
        keep(1, 100);
    }
    usleep(20000);
}

static void *work(void *name)
{
    pthread_setname_np(pthread_self(), name);
    keep(4, 10000);
    return NULL;
}

static void run_thread(char *name)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, name);
    pthread_join(thread, NULL);
}

/* One child has a thread, and the other becomes ls. */
static void family(void)
{
    keep(1, 1000000);
    heapsake_checkpoint("parents");
    if (!fork()) {
        run_thread("childs");
        exit(0);
    }
    wait(NULL);
    if (!fork()) {
        execlp("ls", "ls", "/", NULL);
        _exit(1);
    }
    wait(NULL);
    run_thread("parents");
}

/* No block is freed before seven others have been allocated. */
static void ring(void)
{
    void *blocks[8] = {0};
    for (int i = 0; i < 200000; i++) {
        free(blocks[i % 8]);
        sink = blocks[i % 8] = malloc(64);
    }
}

/* A small cap drops its peak. Sizes that follow no pattern do not compress. */
static void long_run(void)
{
    free(sink = malloc(40 << 20));
    for (int i = 0; i < 1000000; i++)
        free(sink = malloc(random() % 1000));
}

/* Its block of 777 bytes lives through a rest, once it has said so and been told to begin. */
static void rest(void)
{
    puts("ready");
    fflush(stdout);
    getchar();
    for (int round = 0; round < 3; round++) {
        hurry();
        void *block = sink = malloc(777);
        usleep(300000);
        free(block);
    }
    puts("done");
    fflush(stdout);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } shapes[] = {{"spike", spikes}, {"phases", phases}, {"family", family},
                  {"ring", ring},    {"rest", rest},     {"long", long_run}};
    for (size_t i = 0; argc > 1 && i < sizeof shapes / sizeof *shapes; i++)
        if (strcmp(argv[1], shapes[i].name) == 0)
            shapes[i].run();
    return 0;
}
