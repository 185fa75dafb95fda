/* Inlining, clones, a cold part, aliases, dropped code, and each kind of variable. */
#include "probe.h"

/* A probe shares its line with the call whose line a test wants to know. */
#define PROBE_AND_CALL(label, function) \
    PROBE(label); \
    function()

int initialised[4] = {1};
char zeroed[100];
extern char __zeroed_alias[100] __attribute__((alias("zeroed")));
const int constant[8] = {1};
__thread int per_thread[2] = {1};
volatile int sink;

INLINE void inner(void)
{
    PROBE("inner");
}

INLINE void middle(void)
{
    PROBE_AND_CALL("middle", inner);
}

NOINLINE void outer(void)
{
    static volatile long calls;
    calls++;
    PROBE_AND_CALL("outer", middle);
}

static NOINLINE void cloned(int constant_argument, int unused)
{
    (void)unused;
    sink = constant_argument;
    PROBE("cloned");
}

__attribute__((cold)) NOINLINE void rarely(void)
{
    sink = 2;
}

NOINLINE void __split_internal(int count)
{
    if (count == 1) {
        rarely();
        PROBE("split");
        rarely();
    }
    sink = count;
}
void split(int count) __attribute__((weak, alias("__split_internal")));

NOINLINE void exported(void)
{
    PROBE("exported");
}

#define TIMES_8(code) code code code code code code code code

INLINE void filler(void)
{
    sink++;
}

/* Large enough that, counted from 0, it covers the real code of a position-independent program. */
__attribute__((visibility("hidden"))) void dropped(void)
{
    TIMES_8(TIMES_8(TIMES_8(filler(); sink = 3;)))
}

int main(int count, char **arguments)
{
    (void)arguments;
    outer();
    cloned(7, count);
    split(count);
    exported();
    return 0;
}
