/* usage: short_threads COUNT ROUNDS
 * Runs threads four at a time. Each allocates, and so does its key's destructor, ROUNDS times. */
#include <pthread.h>

#include "expect.h"

enum {
    AT_ONCE = 4
};

static pthread_key_t key;
static long rounds_wanted;
static __thread int rounds;

static void destroy_value(void *value)
{
    free(value);
    free(malloc(7));
    if (++rounds < rounds_wanted)
        pthread_setspecific(key, malloc(9));
}

static void *work(void *unused)
{
    pthread_setspecific(key, malloc(100));
    return unused;
}

int main(int argc, char **argv)
{
    EXPECT(argc == 3 && pthread_key_create(&key, destroy_value) == 0);
    rounds_wanted = strtol(argv[2], NULL, 10);
    for (long left = strtol(argv[1], NULL, 10); left > 0; left -= AT_ONCE) {
        pthread_t threads[AT_ONCE];
        for (int i = 0; i < AT_ONCE; i++)
            EXPECT(pthread_create(&threads[i], NULL, work, NULL) == 0);
        for (int i = 0; i < AT_ONCE; i++)
            EXPECT(pthread_join(threads[i], NULL) == 0);
    }
    return 0;
}
