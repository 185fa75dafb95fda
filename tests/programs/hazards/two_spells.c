/* usage: two_spells ROUNDS [SIGNAL]
 * Two threads allocate; it says "paused" and waits for the test; they allocate as much again. It
 * then says "done", and exits or dies of the signal. */
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>

#include "expect.h"

static long rounds;

static void *keep(void)
{
    return malloc(1000);
}

static void *spell(void *unused)
{
    churn(rounds, 24);
    EXPECT(keep());
    return unused;
}

static void spell_on_two_threads(void)
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, spell, NULL) == 0);
    spell(NULL);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    EXPECT(argc >= 2);
    rounds = strtol(argv[1], NULL, 10);
    spell_on_two_threads();
    SAY("paused\n");
    await_test();
    spell_on_two_threads();
    SAY("done\n");
    int fatal = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (fatal == SIGABRT)
        abort();
    return fatal ? raise(fatal) : 0;
}
