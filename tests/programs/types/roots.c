/* Holds blocks in variables of every kind, and takes the checkpoint "held". With the argument
 * "wait" it prints a line instead, and waits for a byte on its standard input. With "fork", a child
 * takes the checkpoint. */
#include <heapsake.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "untyped.h"

#ifndef DEPTH
#define DEPTH 20
#endif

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
BLOCK_TYPE(of_split, 192);
BLOCK_TYPE(of_named_root, 200);
BLOCK_TYPE(of_thread_static, 208);

/* The program's own data, which is in registers, on stacks and in variables. */
#define SECRET UINT64_C(0x5ec7e75ec7e75ec7)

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

/* clang -O2 makes a variable of each member. */
static struct {
    long calls;
    struct of_split *last;
} split;

struct of_named_root *named;
void *volatile reused;
static sem_t started;
static volatile int spinning;
static int waits, forks;

static NOINLINE void fill_static(void)
{
    static struct of_function_static *volatile memo;
    static __thread struct of_thread_static *volatile spare;
    memo = untyped(sizeof *memo);
    spare = untyped(sizeof *spare);
    KEEP(split.last);
    split.last = untyped(sizeof *split.last + split.calls++);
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
        KEEP(SECRET);
    }
    return unused;
}

static NOINLINE uint64_t secret(void)
{
    return *(volatile uint64_t *)&(uint64_t){SECRET};
}

/* Its own values push the callers' out of the callee-saved registers. */
static NOINLINE void stop(struct of_parameter *argument)
{
    uint64_t a = secret(), b = secret(), c = secret(), d = secret(), e = secret();
    if (forks && fork() > 0)
        _exit(wait(NULL) < 0);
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

/* It has the pointer only in a form that no variable describes. */
static NOINLINE void hoard(void)
{
    void *volatile *slot = __builtin_alloca(sizeof *slot + !spinning);
    *slot = untyped(216);
    dangle();
    KEEP(slot);
}

static NOINLINE void descend(int depth, struct of_main *borrowed)
{
    struct of_recursion *level = untyped(sizeof *level);
    if (depth > 1)
        descend(depth - 1, borrowed);
    else
        hoard();
    KEEP(level);
    KEEP(borrowed);
}

int main(int argc, char **argv)
{
    waits = argc > 1 && strcmp(argv[1], "wait") == 0;
    forks = argc > 1 && strcmp(argv[1], "fork") == 0;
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
    registry.count = SECRET;
    KEEP(&registry);
    KEEP(&named);
    fill_static();
    heapsake_root("settings", named = untyped(sizeof *named));
    struct of_main *owner = untyped(sizeof *owner);
    struct pair pair = {1, untyped(sizeof *pair.value)};
    KEEP(&pair);
    descend(DEPTH, owner);
    KEEP(&pair);
    KEEP(owner);
    KEEP(split.calls);
    KEEP(split.last);
    exit(0);
}
