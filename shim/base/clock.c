#include "base/clock.h"

#include <linux/prctl.h>

struct clocks clocks;

void clock_start(enum stamp_clock stamps, clock_function *read)
{
    clocks.stamps = stamps;
    clocks.read = read;
}

static int ask_kernel(clockid_t clock, struct timespec *time)
{
    return (int)SYS(SYS_clock_gettime, clock, time);
}

void clock_expect_forbidden_counter(void)
{
    clocks.read = ask_kernel;
    clocks.counter_forbidden = clocks.stamps == STAMP_CYCLES;
}

/* All processes of a run must stamp with one clock, so this enables the counter for one reading. */
uint64_t clock_read_forbidden_counter(void)
{
    int mode = PR_TSC_ENABLE;
    uint64_t mask = signals_block();
    long result = SYS(SYS_prctl, PR_GET_TSC, &mode);
    if (mode != PR_TSC_ENABLE)
        result = SYS(SYS_prctl, PR_SET_TSC, PR_TSC_ENABLE);
    uint64_t stamp = result < 0 ? 0 : cycles_now();
    if (result < 0)
        clocks.error = (int)-result;
    else if (mode != PR_TSC_ENABLE)
        SYS(SYS_prctl, PR_SET_TSC, mode);
    signals_restore(mask);
    return stamp;
}
