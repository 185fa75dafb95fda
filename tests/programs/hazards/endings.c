/* usage: endings WAY
 * Keeps 100 bytes, and ends with status 4 in some unusual way while another thread allocates. */
#include <pthread.h>
#include <semaphore.h>
#include <string.h>

#include "expect.h"

static sem_t under_way;
static pthread_t main_thread;
static char *self;

static void *allocate_for_ever(void *unused)
{
    churn(1000, 24);
    sem_post(&under_way);
    for (;; pthread_testcancel())
        churn(1000, 24);
    return unused;
}

static void last_words(void)
{
    free(malloc(9));
}

static void *end(void *way)
{
    if (strcmp(way, "after-main") == 0)
        pthread_join(main_thread, NULL);
    if (strcmp(way, "quick_exit") == 0)
        quick_exit(4);
    if (strcmp(way, "_Exit") == 0)
        _Exit(4);
    if (strcmp(way, "exec") == 0)
        execl(self, self, NULL);
    exit(4);
}

int main(int argc, char **argv)
{
    if (argc == 1)
        return 4;
    self = argv[0];
    main_thread = pthread_self();
    EXPECT(malloc(100) && atexit(last_words) == 0 && at_quick_exit(last_words) == 0);

    pthread_t busy, ending;
    sem_init(&under_way, 0, 0);
    EXPECT(pthread_create(&busy, NULL, allocate_for_ever, NULL) == 0);
    sem_wait(&under_way);
    if (strcmp(argv[1], "cancel") == 0)
        EXPECT(pthread_cancel(busy) == 0 && pthread_join(busy, NULL) == 0);
    EXPECT(pthread_create(&ending, NULL, end, argv[1]) == 0);
    if (strcmp(argv[1], "after-main") == 0)
        pthread_exit(NULL);
    return pthread_join(ending, NULL);
}
