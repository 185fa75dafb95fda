/* usage: interrupted_shim step|timer
 * Allocates in a signal handler whenever that interrupts the shim's own code, and prints how often.
 * `step` traps after every instruction; `timer` runs long enough to meet the slow paths too. */
#include <sys/time.h>

#include "interrupt.h"

enum {
    STEPPED_INTERRUPTIONS = 10000,
    TIMED_INTERRUPTIONS = 2000
};

static volatile long interruptions;

static void in_handler(void)
{
    free(malloc(200));
    interruptions++;
}

static void one_round(void)
{
    free(realloc(malloc(10), 50));
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2);
    when_shim_is_interrupted(in_handler);
    /* After this the allocator has what it needs, and calls no hook with a lock held. */
    free(malloc(200));
    one_round();

    long rounds = 1;
    if (strcmp(argv[1], "step") == 0) {
        for (; interruptions < STEPPED_INTERRUPTIONS; rounds++)
            step_through(one_round);
    } else {
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
        for (; interruptions < TIMED_INTERRUPTIONS; rounds++)
            one_round();
        signal(SIGALRM, SIG_IGN);
    }
    SAY("%ld %ld\n", rounds, interruptions);
    return 0;
}
