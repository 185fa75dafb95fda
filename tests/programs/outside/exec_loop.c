/* Replaces itself again and again, until its stdin ends. */
#include <poll.h>
#include <time.h>

#include "../hazards/expect.h"

int main(int argc, char **argv)
{
    if (argc == 1)
        SAY("%d\n", getpid());
    /* From no time at all to about as long as a request takes to come. */
    struct timespec wait;
    clock_gettime(CLOCK_MONOTONIC, &wait);
    wait = (struct timespec){.tv_nsec = wait.tv_nsec % 4000 * 1000};
    if (ppoll(&(struct pollfd){STDIN_FILENO, .events = POLLIN}, 1, &wait, NULL) > 0)
        return 0;
    execl(argv[0], argv[0], "again", NULL);
    return 1;
}
