/* One thread forks all the time, and each child uses the loader. A line on stdin ends it. */
#include <dlfcn.h>
#include <pthread.h>

#include "../hazards/expect.h"

static _Atomic int ending;

static void *fork_children(void *unused)
{
    for (int count = 0; !ending; count++) {
        pid_t child = fork();
        if (!child) {
            alarm(10);
            _exit(!dlopen("libm.so.6", RTLD_NOW));
        }
        expect_exit(child, 0);
        if (!count)
            SAY("ready\n");
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, fork_children, NULL) == 0);
    EXPECT(read(STDIN_FILENO, &(char){0}, 1) == 1);
    ending = 1;
    pthread_join(thread, NULL);
    SAY("no child failed\n");
    return 0;
}
