/* Plays a script from stdin, a line of "OPERATION SLOT NUMBER NAME" at a time. */
#include <heapsake.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void *slots[1000];
static char operation[16], name[64];
static size_t slot, number;
static pthread_barrier_t turn;

static void wrapper(void)
{
    slots[slot] = malloc(number);
}

static void site_a(void)
{
    wrapper();
}

static void site_b(void)
{
    slots[slot] = malloc(number);
}

static void site_c(void)
{
    site_a();
}

static void allocate(void)
{
    heapsake_owner_push(name);
    (operation[1] == 'a' ? site_a : operation[1] == 'b' ? site_b : site_c)();
    heapsake_owner_pop();
}

static void *helper(void *unused)
{
    pthread_setname_np(pthread_self(), "helper");
    for (;;) {
        pthread_barrier_wait(&turn);
        allocate();
        pthread_barrier_wait(&turn);
    }
    return unused;
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Nothing happens in it, so its middle is a time that lies between two known events. */
static void rest(double length)
{
    heapsake_phase_begin("rest");
    usleep((useconds_t)(length * 1e6));
    heapsake_phase_end();
}

int main(void)
{
    double start = seconds();
    pthread_t thread;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&thread, NULL, helper, NULL);
    while (scanf("%15s %zu %zu %63s", operation, &slot, &number, name) == 4) {
        if (operation[0] == '+' && operation[2]) {
            pthread_barrier_wait(&turn);
            pthread_barrier_wait(&turn);
        } else if (operation[0] == '+') {
            allocate();
        } else if (strcmp(operation, "free") == 0) {
            free(slots[slot]);
        } else if (strcmp(operation, "retag") == 0) {
            heapsake_retag(slots[slot], name);
        } else if (strcmp(operation, "begin") == 0) {
            heapsake_phase_begin(name);
        } else if (strcmp(operation, "end") == 0) {
            heapsake_phase_end();
        } else if (strcmp(operation, "checkpoint") == 0) {
            heapsake_checkpoint(name);
        } else {
            rest(number ? 0.2 + 3 * (seconds() - start) : 0.002);
        }
    }
    return 0;
}
