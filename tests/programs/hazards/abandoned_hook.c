/* usage: abandoned_hook jump|fork|exit
 * A signal handler interrupts the shim at many places, and jumps out of it, forks, or exits. */
#include <setjmp.h>

#include "interrupt.h"

enum {
    FORK_STRIDE = 23,
    JUMP_STRIDE = 7
};

static sigjmp_buf landing;
static volatile int steps, last_step = 50;

static void fork_now_and_then(void)
{
    if (++steps % FORK_STRIDE)
        return;
    pid_t child = _Fork();
    if (child)
        expect_exit(child, 0);
    else
        stepping = false;
}

static void jump_out(void)
{
    if (++steps < last_step)
        return;
    stepping = false;
    siglongjmp(landing, 1);
}

static void exit_at_once(void)
{
    if (++steps == last_step)
        _exit(0);
}

static void interrupted(void)
{
    free(malloc(24));
}

static void afterwards(void)
{
    for (int i = 0; i < 1000; i++)
        free(malloc(31));
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2);
    char way = argv[1][0];
    when_shim_is_interrupted(way == 'j' ? jump_out : way == 'f' ? fork_now_and_then : exit_at_once);
    EXPECT(malloc(100));
    /* Each jump comes later, until a call gets through. */
    if (sigsetjmp(landing, 1)) {
        last_step += JUMP_STRIDE + last_step / 8;
        steps = 0;
    }
    step_through(interrupted);
    afterwards();
    return 0;
}
