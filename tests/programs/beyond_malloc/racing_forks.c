/* Forks while a thread cuts and frees pieces. Each child frees the backing block, which must leave
 * it with no piece. */
#include <heapsake.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "../hazards/expect.h"

enum {
    PIECES = 4096,
    PIECE_BYTES = 48
};

static char *pool;
static atomic_bool started, done;

static void *cut(void *unused)
{
    heapsake_owner_push("pieces");
    for (size_t i = 0; !done && i < 300000; i++) {
        heapsake_pool_alloc(pool + i % PIECES * PIECE_BYTES, PIECE_BYTES);
        started = true;
    }
    return unused;
}

int main(void)
{
    pool = malloc((size_t)PIECES * PIECE_BYTES);
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, cut, NULL) == 0);
    while (!started)
        sched_yield();
    for (int i = 0; i < 8; i++) {
        pid_t child = fork();
        if (!child) {
            free(pool);
            _exit(0);
        }
        expect_exit(child, 0);
    }
    done = true;
    return pthread_join(thread, NULL);
}
