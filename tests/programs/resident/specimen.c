/* The program of the stored trace version-1-resident, which was recorded under jemalloc with
 * --checkpoint-above 100KiB and --checkpoint-after-main. */
#include "../scan/cases.h"

static void *blocks[64];

static void *end_at_once(void *unused)
{
    return unused;
}

int main(void)
{
    pthread_t threads[2];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        REQUIRE(pthread_create(&threads[i], &attributes, end_at_once, NULL) == 0);
    pthread_join(threads[0], NULL);
    await_threads(0);

    REQUIRE(mmap(NULL, 8192, PROT_READ, MAP_SHARED, memfd_create("frames", 0), 0) != MAP_FAILED);
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = calloc(1, 1000);
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        if (i % 4)
            free(blocks[i]);
    return 0;
}
