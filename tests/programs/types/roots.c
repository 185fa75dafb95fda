/* Holds blocks in variables of every kind, and takes the checkpoint "held". With an argument it
 * prints a line instead, and waits for a byte on its standard input. */
#include <heapsake.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

#include "untyped.h"

#define BLOCK_TYPE(name, size) \
    struct name { \
        char bytes[size]; \
    }

BLOCK_TYPE(of_global, 104);
BLOCK_TYPE(of_slot, 112);
BLOCK_TYPE(of_function_static, 120);
BLOCK_TYPE(of_thread_local, 128);
BLOCK_TYPE(of_main, 136);
BLOCK_TYPE(of_member, 144);
BLOCK_TYPE(of_recursion, 152);
BLOCK_TYPE(of_sleeper, 160);
BLOCK_TYPE(of_spinner, 168);
BLOCK_TYPE(of_parameter, 176);
BLOCK_TYPE(freed, 184);

struct registry {
    long count;
    struct {
        int flags;
        struct of_global *first;
    } inner;
    struct of_slot *slots[5];
} registry;

struct pair {
    long key;
    struct of_member *value;
};

__thread struct {
    long uses;
    struct of_thread_local *buffer;
} scratch;

void *volatile reused;
static sem_t started;
static volatile int spinning;
static int waits;

static NOINLINE void fill_static(void)
{
    static struct of_function_static *volatile memo;
    memo = untyped(sizeof *memo);
}

static void *sleeper(void *unused)
{
    struct of_sleeper *pending = untyped(sizeof *pending);
    scratch.buffer = untyped(sizeof *scratch.buffer);
    sem_post(&started);
    while (!unused)
        pause();
    KEEP(pending);
    return NULL;
}

static void *spinner(void *unused)
{
    struct of_spinner *work = untyped(sizeof *work);
    for (;;) {
        spinning = 1;
        KEEP(work);
    }
    return unused;
}

/* Its own values push the callers' out of the callee-saved registers. */
static NOINLINE void stop(struct of_parameter *argument)
{
    long a = getpid(), b = getpid(), c = getpid(), d = getpid(), e = getpid();
    if (!waits)
        heapsake_checkpoint("held");
    else if (write(1, "\n", 1) != 1 || read(0, &(char){0}, 1) < 0)
        abort();
    KEEP(argument);
    KEEP(a ^ b ^ c ^ d ^ e);
}

static NOINLINE void dangle(void)
{
    struct freed *stale = untyped(sizeof *stale);
    free(stale);
    /* glibc's malloc gives the same address back, whereas its calloc may not. */
    volatile uintptr_t hidden = ~(uintptr_t)malloc(sizeof *stale);
    reused = (void *)~hidden;
    stop(untyped(sizeof(struct of_parameter)));
    KEEP(*(void *volatile *)&stale);
}

static NOINLINE void descend(int depth, struct of_main *borrowed)
{
    struct of_recursion *level = untyped(sizeof *level);
    if (depth > 1)
        descend(depth - 1, borrowed);
    else
        dangle();
    KEEP(level);
    KEEP(borrowed);
}

int main(int argc, char **argv)
{
    (void)argv;
    waits = argc > 1;
    pthread_t thread;
    sem_init(&started, 0, 0);
    pthread_create(&thread, NULL, sleeper, NULL);
    pthread_create(&thread, NULL, spinner, NULL);
    while (sem_wait(&started) != 0) {
    }
    while (!spinning)
        usleep(1000);

    registry.inner.first = untyped(sizeof *registry.inner.first);
    registry.slots[3] = untyped(sizeof *registry.slots[3]);
    fill_static();
    struct of_main *owner = untyped(sizeof *owner);
    struct pair pair = {1, untyped(sizeof *pair.value)};
    KEEP(&pair);
    descend(20, owner);
    KEEP(&pair);
    KEEP(owner);
    exit(0);
}
